"""Clusters that someone else made, and that others may be using."""
