"""Word vectors, encoders and the architectures built on them."""
