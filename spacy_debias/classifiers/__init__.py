"""The Classifier interface, and an adapter for each kind of model."""
