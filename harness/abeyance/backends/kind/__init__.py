"""Clusters of real kubelets in containers, made by kind on Docker or Podman."""

from abeyance.backends.kind.backend import KindBackend

__all__ = ["KindBackend"]
