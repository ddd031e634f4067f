"""The stages of `fit`: its configs, corpora, training loop and output folder."""
