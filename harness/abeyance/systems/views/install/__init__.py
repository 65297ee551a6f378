"""Where it comes from, how it is configured, and when it is ready."""
