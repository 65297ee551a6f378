"""One folder for each system under test."""
