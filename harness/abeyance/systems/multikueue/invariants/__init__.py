"""What MultiKueue promises of a manager and its workers."""
