"""Real control planes and operators as loopback processes, with kwok for nodes. No root, no Docker."""

from abeyance.backends.local.backend import LocalBackend

__all__ = ["LocalBackend"]
