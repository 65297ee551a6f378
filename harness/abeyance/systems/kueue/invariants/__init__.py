"""What Kueue promises. docs/reference/invariants.md lists each promise with its exceptions."""
