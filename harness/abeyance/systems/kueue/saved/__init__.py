"""Kueue's objects as people save them: reading them, and finding their mistakes."""

from abeyance.systems.kueue.saved.mistakes import Review, review
from abeyance.systems.kueue.saved.objects import Finding, Item, Saved
from abeyance.systems.kueue.saved.reading import read

__all__ = ["Finding", "Item", "Review", "Saved", "read", "review"]
