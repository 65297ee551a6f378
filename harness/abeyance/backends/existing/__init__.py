"""Clusters that someone else made, and that others may be using."""

from abeyance.backends.existing.backend import ExistingBackend

__all__ = ["ExistingBackend"]
