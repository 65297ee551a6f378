"""What Kueue promises. docs/invariants.md lists each promise with its exceptions."""
