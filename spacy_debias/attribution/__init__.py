"""Shapley engines. Players are tokens, and an absent token is masked, never deleted."""
