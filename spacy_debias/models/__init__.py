"""Word vectors, backbones, masking and fusion."""
