"""What its scenarios call."""
