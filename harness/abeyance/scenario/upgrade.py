"""Replacing operators with a later source while a scenario's work is in flight."""

import uuid
from dataclasses import asdict

from abeyance.backends import Package
from abeyance.kube import Ref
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
    session, control = cluster.session, cluster.operator(package.name)
    lease, note = session.lease, session.recording.note
    text = f"upgrade {package.name} to {package.info.source}"
    # To the invariants this is a kill: the old operator gets no chance to clean up.
    data = {"id": uuid.uuid4().hex[:8], "kind": "kill", "component": package.name}
    session.check()
    control.fault = "kill"
    note("fault", text, cluster.name, **data)
    try:
        with session.step(text):
            installed = lease.backend.install(cluster.name, [package])
    finally:
        # If the new operator is down, the old one stays on record, so that this reads as a crash.
        control._incarnation = lease.backend.operator(cluster.name, package.name).incarnation() or control._incarnation
        control.fault = ""
        note("healed", f"{package.name} is back", cluster.name, **data)
    lease.packages[package.name] = package
    after = session.recording.header.options.setdefault("upgraded", {}).setdefault(cluster.name, asdict(cluster.info))
    after["components"][package.name] = asdict(installed[package.name])
    # Nothing that the old operator decided can be a witness for the new one.
    cluster.stimulus = cluster.kube.revision(Ref("v1", "Pod"))
