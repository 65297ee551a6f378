"""What a scenario holds: clusters, handles, builders, conditions, witnesses and faults."""
