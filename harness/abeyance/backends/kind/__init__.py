"""Clusters of real kubelets in containers, made by kind on Docker or Podman."""

from abeyance.backends.kind.site import KindSite

__all__ = ["KindSite"]
