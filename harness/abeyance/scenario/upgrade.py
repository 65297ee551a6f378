"""Replacing operators with a later source while a scenario's work is in flight."""

from dataclasses import asdict

from abeyance.backends import Package
from abeyance.scenario.cluster import Cluster


def upgrade(cluster: Cluster) -> None:
    """Apply the manifests that `--use` names over those of `--upgrade-from`, and replace the running operators.

    Returns once they answer. The next `never` covers the upgrade too. The environment must be a `BeforeUpgrade`.
    """
    session = cluster.session
    if not session.lease.successors:
        raise RuntimeError("a scenario that upgrades must be marked @environment(BeforeUpgrade(...))")
    # What the recorder must read back after a CRD has changed begins here.
    session.fence(cluster.name)
    for package in session.lease.successors:
        _replace(cluster, package)


def _replace(cluster: Cluster, package: Package) -> None:
    lease, name, options = cluster.session.lease, package.name, cluster.session.recording.header.options

    def install() -> None:
        installed = lease.backend.install(cluster.name, [package])
        lease.packages[name] = package
        after = options.setdefault("upgraded", {}).setdefault(cluster.name, asdict(cluster.info))
        after["components"][name] = asdict(installed[name])

    cluster.operator(name).replace(f"upgrade {name} to {package.info.source}", install)
