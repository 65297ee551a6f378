"""MultiKueue."""
