"""Real control planes and operators as loopback processes, with kwok for nodes. No root, no Docker."""
