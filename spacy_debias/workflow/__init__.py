"""Training and the stages of `fit`: what the command line and the project both run."""
