"""Studies of a campaign's models. The server imports `steps` alone, and not the mathematics."""
