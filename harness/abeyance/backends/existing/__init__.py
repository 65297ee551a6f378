"""Clusters that someone else made, and that others may be using."""

from abeyance.backends.existing.site import ExistingSite

__all__ = ["ExistingSite"]
