"""An operator that serves other tenants too."""

import re
from pathlib import Path

from abeyance.backends.in_cluster.operator import DeployedOperator
from abeyance.kube import Kube

#: Lines about a scenario's objects, and the start of a crash.
_OURS = re.compile(r"\bab-[0-9a-f]{6}\b|^(panic|fatal error): ")


class SharedOperator(DeployedOperator):
    def __init__(self, kube: Kube, folder: Path, *, faults: bool) -> None:
        super().__init__(kube, folder)
        self._faults = faults

    def refusal(self, fault: str) -> str | None:
        return super().refusal(fault) or (None if self._faults else "it stops an operator, which needs --allow-faults")

    def log(self, since: str = "") -> str:
        return "".join(f"{line}\n" for line in super().log(since).split("\n") if _OURS.search(line))
