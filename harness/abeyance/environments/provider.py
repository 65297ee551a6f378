"""Bringing one backend to what an environment asks for."""

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path

from abeyance.artifacts import tally
from abeyance.backends import Backend, Package
from abeyance.environments.crashes import blame
from abeyance.environments.inventory import disarm, intruders, make_way
from abeyance.environments.state import BackendState, is_spoiled, remove_backend, spoil
from abeyance.errors import Exited, SetupError
from abeyance.history import ComponentInfo
from abeyance.kube import ApiError
from abeyance.recorder.echoes import clean_logs
from abeyance.waiting import side_by_side


class NoClusters(SetupError):
    """The clusters did not start, which is so whatever was to be installed on them."""


class Provider:
    def __init__(self, backend: Backend, logs: Path | None) -> None:
        """The logs of clusters that are removed go to `logs`."""
        self.backend, self._logs = backend, logs
        self._generation = ""
        self._recipe = hashlib.sha256(repr(backend.recipe()).encode()).hexdigest()

    def serving(self, packages: Sequence[Package]) -> BackendState | None:
        """The backend's state, if it can be used as it is."""
        state = self._sound_state()
        if not state or any(intruders(inventory, packages) for inventory in state.inventories.values()):
            return None
        return None if any(self._stale(state, cluster, packages) for cluster in self.backend.clusters) else state

    def provide(self, packages: Sequence[Package]) -> BackendState:
        """Make the clusters if they are absent or unsound, and install what differs. Nobody else may be using them.

        Raises SetupError, or CrashedAtStart.
        """
        backend = self.backend
        try:
            state = self._sound_state() or self._create()
            stale = {cluster: self._stale(state, cluster, packages) for cluster in backend.clusters}
            if names := dict.fromkeys(each.name for changed in stale.values() for each in changed):
                backend.artifacts.progress(f"{'looking for' if backend.borrowed else 'installing'} {', '.join(names)}")
            state.ready = False
            state.write(backend.folder)
            installed = side_by_side(
                lambda cluster: self._install(state, cluster, packages, stale[cluster]), backend.clusters
            )
        except Exited as error:
            raise blame(error, backend, state, packages) from None
        except ApiError as error:
            raise SetupError(f"setting up {backend.topology.name} failed: {error}") from None
        for cluster, infos in zip(backend.clusters, installed, strict=True):
            state.components[cluster] |= infos
        state.ready = True
        state.write(backend.folder)
        return state

    def spoil(self) -> bool:
        return spoil(self.backend.folder)

    def save_logs(self) -> None:
        if self._logs and (state := BackendState.read(self.backend.folder)):
            self.backend.save_logs(target := self._logs / f"{self.backend.topology.name}-{state.generation}")
            clean_logs(target, self.backend.folder)

    def remove(self) -> None:
        self.save_logs()
        self.backend.disconnect()
        remove_backend(self.backend.folder)

    def _install(
        self, state: BackendState, cluster: str, asked: Sequence[Package], stale: Sequence[Package]
    ) -> dict[str, ComponentInfo]:
        inventory = state.inventories[cluster]
        for name in intruders(inventory, asked):
            disarm(self.backend, cluster, inventory, name)
            del state.components[cluster][name]
        make_way(self.backend, cluster, inventory, stale)
        return self.backend.install(cluster, stale)

    def _create(self) -> BackendState:
        backend = self.backend
        self.remove()
        backend.folder.mkdir(mode=0o700, parents=True)
        state = BackendState(backend.settings.backend, uuid.uuid4().hex[:6], self._recipe)
        state.write(backend.folder)
        self._generation = state.generation
        verb = "reaching" if backend.borrowed else "starting"
        backend.artifacts.progress(f"{verb} {', '.join(backend.clusters)} on {backend.settings.backend}")
        try:
            with tally() as state.fetched:
                backend.create()
        except SetupError as error:
            raise NoClusters(str(error)) from None
        for cluster in backend.clusters:
            state.kubernetes[cluster] = backend.kube(cluster).request("GET", "/version")["gitVersion"]
            state.components[cluster], state.inventories[cluster] = {}, {}
        return state

    def _sound_state(self) -> BackendState | None:
        state = BackendState.read(self.backend.folder)
        if not (state and state.ready and state.inventories and state.recipe == self._recipe) or is_spoiled(
            self.backend.folder
        ):
            return None
        if state.generation != self._generation:  # Another process has made new clusters.
            self._generation = state.generation
            self.backend.disconnect()
        return None if self.backend.problem() else state

    def _stale(self, state: BackendState, cluster: str, packages: Sequence[Package]) -> list[Package]:
        def current(package: Package) -> bool:
            info = state.components[cluster].get(package.name)
            if info is None or info.digest != package.info.digest:
                return False
            operators = (self.backend.operator(cluster, name) for name in self.backend.programs(cluster, package.name))
            return all(each.incarnation() is not None and not each.frozen() for each in operators)

        # One that starts last looks for the others' kinds as it starts, and for a newcomer's only minutes later.
        newcomer = any(each.name not in state.components[cluster] for each in packages)
        return [each for each in packages if not current(each) or (each.last and newcomer)]
