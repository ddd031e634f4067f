"""From attributions to a word table, and from that to a role for each token."""
