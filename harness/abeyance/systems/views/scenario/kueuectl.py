"""The real kueuectl, run as an administrator."""

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.findings import Broken
from abeyance.scenario.handle import Handle
from abeyance.systems.views.invariants import kueuectl
from abeyance.systems.views.invariants.facts import Reading
from abeyance.systems.views.scenario.agreement import Unreadable, View, subject_of


class Kueuectl:
    """The `kueuectl` fixture."""

    def __init__(self, cluster: Cluster, program: Path, env: dict[str, str]) -> None:
        self._cluster, self._program, self._env = cluster, program, env

    def list(self, kind: str) -> View:
        """The table of ResourceFlavors, ClusterQueues, LocalQueues or Workloads."""
        words = ["list", kind.lower(), *["--all-namespaces"] * (kind == "LocalQueue")]

        def read() -> Reading:
            if kind != "Workload":
                return kueuectl.listed(kind, {"": self._output(words)})
            # Not all namespaces: one Workload of anyone's that names no queue, such as a marker, fails the command.
            own = [each.name for each in self._cluster.created if each.kind == "Namespace"]
            return kueuectl.listed(kind, {name: self._output([*words, "--namespace", name]) for name in own})

        return View(_shown(words), self._cluster, read)

    def pods(self, job: Handle) -> View:
        words = ["list", "pods", "--for", f"{job.kind.lower()}/{job.name}", "--namespace", job.namespace]
        workload = subject_of(job.workload())
        return View(_shown(words), self._cluster, lambda: kueuectl.pods(workload, self._output(words)))

    def describe(self, queue: Handle) -> View:
        words = ["describe", *_naming(queue)]
        return View(_shown(words), self._cluster, lambda: kueuectl.described(subject_of(queue), self._output(words)))

    def run(self, verb: str, subject: Handle, *flags: str) -> None:
        """A command that changes the object, such as `stop`. It fails the scenario unless it ends with 0."""
        cluster, words = self._cluster, [verb, *_naming(subject), *flags]
        cluster.session.recording.note("step", _shown(words), cluster.name)
        with cluster.session.claiming(_shown(words)):
            try:
                self._output(words)
            except Unreadable as error:
                cluster.session.check()
                raise Broken("accepted", f"{_shown(words)} succeeds", str(error)) from None
        cluster.disturbed()

    def _output(self, words: Sequence[str]) -> str:
        try:
            done = subprocess.run(
                [self._program, *words],
                env=self._env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=timeouts.CLAIM,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Inconclusive(f"could not run {_shown(words)}: {getattr(error, 'strerror', 'it hung')}") from None
        if done.returncode:
            raise Unreadable(f"it ended with {done.returncode}: {done.stderr.strip()[-400:]}")
        return done.stdout


def _naming(subject: Handle) -> list[str]:
    return [subject.kind.lower(), subject.name, *(["--namespace", subject.namespace] if subject.namespace else [])]


def _shown(words: Sequence[str]) -> str:
    return shlex.join(["kueuectl", *words])
