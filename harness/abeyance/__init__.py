"""Abeyance."""
