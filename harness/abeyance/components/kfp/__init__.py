"""Kubeflow Pipelines."""

from abeyance.components.kfp.component import KFP

__all__ = ["KFP"]
