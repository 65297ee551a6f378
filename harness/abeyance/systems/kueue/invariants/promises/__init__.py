"""What must come to pass. Each of these opens obligations that a healthy operator closes promptly."""
