"""Carrying TCP connections on loopback. It imports nothing of Abeyance's, so that a launcher starts at once."""
