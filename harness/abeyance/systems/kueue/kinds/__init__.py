"""How to read its objects."""
