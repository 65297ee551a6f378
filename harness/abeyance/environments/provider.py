"""Bringing one site to what an environment asks for."""

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path

from abeyance.backends import Package, Site
from abeyance.environments.crashes import blame
from abeyance.environments.inventory import disarm, intruders, make_way
from abeyance.environments.state import SiteState, is_spoiled, remove_site, spoil
from abeyance.errors import Exited, SetupError
from abeyance.history import ComponentInfo
from abeyance.kube import ApiError
from abeyance.recorder.echoes import clean_logs
from abeyance.waiting import side_by_side


class NoClusters(SetupError):
    """The clusters did not start, which is so whatever was to be installed on them."""


class Provider:
    def __init__(self, site: Site, logs: Path | None) -> None:
        """The logs of clusters that are removed go to `logs`."""
        self.site, self._logs = site, logs
        self._generation = ""
        self._recipe = hashlib.sha256(repr(site.recipe()).encode()).hexdigest()

    def serving(self, packages: Sequence[Package]) -> SiteState | None:
        """The site's state, if it can be used as it is."""
        state = self._sound_state()
        if not state or any(intruders(inventory, packages) for inventory in state.inventories.values()):
            return None
        return None if any(self._stale(state, cluster, packages) for cluster in self.site.clusters) else state

    def provide(self, packages: Sequence[Package]) -> SiteState:
        """Make the clusters if they are absent or unsound, and install what differs. Nobody else may be using them.

        Raises SetupError, or CrashedAtStart.
        """
        site = self.site
        try:
            state = self._sound_state() or self._create()
            stale = {cluster: self._stale(state, cluster, packages) for cluster in site.clusters}
            if names := dict.fromkeys(each.name for changed in stale.values() for each in changed):
                site.supply.progress(f"{'looking for' if site.borrowed else 'installing'} {', '.join(names)}")
            state.ready = False
            state.write(site.folder)
            installed = side_by_side(
                lambda cluster: self._install(state, cluster, packages, stale[cluster]), site.clusters
            )
        except Exited as error:
            raise blame(error, site, state, packages) from None
        except ApiError as error:
            raise SetupError(f"setting up {site.topology.name} failed: {error}") from None
        for cluster, infos in zip(site.clusters, installed, strict=True):
            state.components[cluster] |= infos
        state.ready = True
        state.write(site.folder)
        return state

    def spoil(self) -> bool:
        return spoil(self.site.folder)

    def save_logs(self) -> None:
        if self._logs and (state := SiteState.read(self.site.folder)):
            self.site.save_logs(target := self._logs / f"{self.site.topology.name}-{state.generation}")
            clean_logs(target, self.site.folder)

    def remove(self) -> None:
        self.save_logs()
        self.site.disconnect()
        remove_site(self.site.folder)

    def _install(
        self, state: SiteState, cluster: str, asked: Sequence[Package], stale: Sequence[Package]
    ) -> dict[str, ComponentInfo]:
        inventory = state.inventories[cluster]
        for name in intruders(inventory, asked):
            disarm(self.site, cluster, inventory, name)
            del state.components[cluster][name]
        make_way(self.site, cluster, inventory, stale)
        return self.site.install(cluster, stale)

    def _create(self) -> SiteState:
        site = self.site
        self.remove()
        site.folder.mkdir(mode=0o700, parents=True)
        state = SiteState(site.settings.backend, uuid.uuid4().hex[:6], self._recipe)
        state.write(site.folder)
        self._generation = state.generation
        verb = "reaching" if site.borrowed else "starting"
        site.supply.progress(f"{verb} {', '.join(site.clusters)} on {site.settings.backend}")
        try:
            site.create()
        except SetupError as error:
            raise NoClusters(str(error)) from None
        for cluster in site.clusters:
            state.kubernetes[cluster] = site.kube(cluster).request("GET", "/version")["gitVersion"]
            state.components[cluster], state.inventories[cluster] = {}, {}
        return state

    def _sound_state(self) -> SiteState | None:
        state = SiteState.read(self.site.folder)
        if not (state and state.ready and state.inventories and state.recipe == self._recipe) or is_spoiled(
            self.site.folder
        ):
            return None
        if state.generation != self._generation:  # Another process has made new clusters.
            self._generation = state.generation
            self.site.disconnect()
        return None if self.site.problem() else state

    def _stale(self, state: SiteState, cluster: str, packages: Sequence[Package]) -> list[Package]:
        def current(package: Package) -> bool:
            info = state.components[cluster].get(package.name)
            if info is None or info.digest != package.info.digest:
                return False
            operators = (self.site.operator(cluster, name) for name in self.site.programs(cluster, package.name))
            return all(each.incarnation() is not None and not each.frozen() for each in operators)

        return [each for each in packages if not current(each)]
