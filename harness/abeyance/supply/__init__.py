"""Fetching, verifying and caching programs and manifests."""

from abeyance.supply.sources import PARTS, Source
from abeyance.supply.supply import Supply

__all__ = ["PARTS", "Source", "Supply"]
