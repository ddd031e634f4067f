"""Other libraries' models: an adapter that reads each kind, and an export that imitates it."""
