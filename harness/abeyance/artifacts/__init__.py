"""Fetching, verifying and caching programs and manifests."""

from abeyance.artifacts.artifacts import Artifacts, Fetched, tally
from abeyance.artifacts.sources import PARTS, Source

__all__ = ["PARTS", "Artifacts", "Fetched", "Source", "tally"]
