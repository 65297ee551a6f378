"""Clusters of real kubelets in containers, made by kind on Docker or Podman."""
