"""Fetching, verifying and caching programs and manifests."""

from abeyance.artifacts.artifacts import Artifacts
from abeyance.artifacts.sources import PARTS, Source

__all__ = ["PARTS", "Artifacts", "Source"]
