"""Deployments and StatefulSets. Their controllers are Kubernetes' own, and Kueue's component records them."""

from abeyance.environments.extension import register
from abeyance.systems.serving.kinds import Deployment, StatefulSet

register(Deployment, StatefulSet)
