"""KubeRay's RayCluster and RayJob."""

from abeyance.environments.extension import register
from abeyance.systems.ray.install import KubeRay
from abeyance.systems.ray.kinds import RayCluster, RayJob

register(KubeRay, RayCluster, RayJob)
