"""How measurements scatter about the function."""
