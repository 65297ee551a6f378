"""Real control planes and operators as loopback processes, with kwok for nodes. No root, no Docker."""

from abeyance.backends.local.site import LocalSite

__all__ = ["LocalSite"]
