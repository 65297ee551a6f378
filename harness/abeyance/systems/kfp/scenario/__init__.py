"""Runs of Kubeflow Pipelines, as a scenario holds them."""
