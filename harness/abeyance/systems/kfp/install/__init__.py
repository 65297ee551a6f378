"""Kubeflow Pipelines."""

from abeyance.systems.kfp.install.component import KFP

__all__ = ["KFP"]
