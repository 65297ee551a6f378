"""Sharing backends between the processes of a run, and between runs on kept clusters, by file locks alone.

A scenario holds its backend's `use` lock: shared, or exclusive if it must be alone. Whoever finds it unfit takes
that lock exclusively and provides it. A turnstile in front lets one process decide at a time, so none is starved.
"""

import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from abeyance import paths
from abeyance.artifacts import Artifacts
from abeyance.backends import Backend, Need, NodeClaim, Package, Topology, backend_named
from abeyance.environments.component import redactor
from abeyance.environments.crashes import CrashedAtStart
from abeyance.environments.environment import Environment
from abeyance.environments.failures import Failures
from abeyance.environments.leftovers import Emptied
from abeyance.environments.provider import NoClusters, Provider
from abeyance.environments.state import BackendState, backends_under, remove_backend
from abeyance.environments.upgrade import BeforeUpgrade
from abeyance.errors import InputError, NotRun, SetupError
from abeyance.history import ClusterInfo, ComponentInfo, Obj
from abeyance.locks import Progress, editing, locked, try_lock
from abeyance.recorder.recorder import Recorder
from abeyance.recorder.redactor import Redactor
from abeyance.settings import Settings


@dataclass(frozen=True)
class Lease:
    """An environment, running, and lent to one scenario."""

    backend: Backend
    packages: dict[str, Package]
    clusters: dict[str, ClusterInfo]
    recorder: Recorder
    alone: bool
    #: Whether the clusters outlast the run.
    kept: bool
    #: Has the clusters rebuilt before their next use. True for the first caller only.
    spoil: Callable[[], bool]
    #: The run's folder.
    run: Path
    #: Hides credentials in what is stored.
    redactor: Redactor
    emptied: Emptied
    #: What an upgrade installs. Empty but for a `BeforeUpgrade`.
    successors: tuple[Package, ...] = ()

    @property
    def batches_namespaces(self) -> bool:
        """Whether they go to `emptied`. Not if alone: its ticket would have the clusters rebuilt after a killed run."""
        return self.kept and not (self.alone or self.backend.borrowed)

    def infos(self, component: str) -> list[ComponentInfo]:
        """The component as it runs on each cluster, and as it will after an upgrade."""
        later = [each.info for each in self.successors if each.name == component]
        return [*(each.components[component] for each in self.clusters.values()), *later]

    def fit(self, cluster: str, obj: Obj, nodes: NodeClaim) -> None:
        """Edit an object that is about to be created, to suit the cluster and its components. Raises NotRun."""
        self.backend.fit(cluster, obj, nodes)
        running = [(each, self.clusters[cluster].components[name]) for name, each in self.packages.items()]
        for package, info in (*running, *((each, each.info) for each in self.successors)):
            if package.fit:
                package.fit(obj, info.config)


class Pool:
    """One process's view of a run's backends."""

    def __init__(
        self, run: Path, settings: Settings, progress: Progress, logs: Path | None, cluster_set: int = 0
    ) -> None:
        self._suffix = f".{cluster_set + 1}" if cluster_set else ""
        self._run, self._settings, self._progress, self._logs = run, settings, progress, logs
        self._artifacts = Artifacts(settings.use, progress, settings)
        self._failures = Failures(run / "failures")
        self._providers: dict[str, Provider] = {}
        self._packages: dict[Environment, list[Package]] = {}
        self._successors: dict[Environment, tuple[Package, ...]] = {}
        self._recorder: tuple[object, Recorder] | None = None
        self._emptied = Emptied()
        #: A shared lock for each provider, by which the last process to use its clusters knows to save their logs.
        self._interests: dict[str, ExitStack] = {}

    @contextmanager
    def lease(self, environment: Environment, *, alone: bool = False, markers: bool = True) -> Iterator[Lease]:
        """Raises SetupError or CrashedAtStart; for an environment that has failed before in this run, at once."""
        if upgrading := isinstance(environment, BeforeUpgrade):
            self._require_upgrade(environment)
            alone = True
        provider = self._provider(environment)
        backend = provider.backend
        with ExitStack() as held:
            try:
                state = self._enter(environment, provider, held, alone)
            except (SetupError, CrashedAtStart) as error:
                with editing(self._run):
                    raise self._failures.to_report(error) from None
            if upgrading:
                held.callback(provider.spoil)
            names = [each.name for each in environment.components]
            clusters = {
                plan.name: ClusterInfo(
                    plan.role,
                    state.kubernetes[plan.name],
                    {name: state.components[plan.name][name] for name in names},
                    state.fetched,
                )
                for plan in backend.topology.clusters
            }
            packages = {each.name: each for each in self._packages[environment]}
            recorder = self._recorder_for(environment, backend, state, markers)
            kept, successors = backend.folder.parent == kept_folder(), self._successors.get(environment, ())
            hiding = redactor(key=self._key, clusters=backend.folder)
            hiding.show(clusters)  # A worker's kubeconfig, which is hidden, names its cluster.
            spoil, run, emptied = provider.spoil, self._run, self._emptied
            yield Lease(backend, packages, clusters, recorder, alone, kept, spoil, run, hiding, emptied, successors)

    def keep(self, environment: Environment) -> Backend:
        """Provide the environment on clusters that stay, and that later runs use."""
        provider = self._provider(environment, keep=True)
        try:
            with ExitStack() as held:
                self._enter(environment, provider, held, alone=False)
        except BaseException:
            state = BackendState.read(provider.backend.folder)
            if not (state and state.ready):
                remove_kept(provider.backend.folder, self._progress)
            raise
        return provider.backend

    def retire(self, needed: Collection[str]) -> None:
        """Remove the run's own clusters but for the layouts in `needed`."""
        for name, provider in self._providers.items():
            folder = provider.backend.folder
            if name not in needed and folder.parent == self._run and folder.exists():
                self._stop_recorder()
                with _lock(folder, "turnstile", self._progress), _lock(folder, "use", self._progress):
                    provider.remove()

    def close(self) -> None:
        self._stop_recorder()
        self._emptied.delete()
        for layout, provider in self._providers.items():
            with editing(self._run), self._interests[layout] as interest:
                interest.close()
                if try_lock(self._run / "interests" / provider.backend.folder.name, interest):
                    provider.save_logs()
            provider.backend.disconnect()

    @cached_property
    def _key(self) -> bytes:
        """One for all processes of the run, so that equal values are hidden alike."""
        with editing(self._run):
            if not (file := self._run / "key").exists():
                file.write_bytes(secrets.token_bytes(32))
            return file.read_bytes()

    def _provider(self, environment: Environment, *, keep: bool = False) -> Provider:
        if environment.layout not in self._providers:
            name = f"{self._settings.backend}-{environment.layout}"
            kept = kept_folder() / name
            folder = kept if keep or kept in backends_under(kept_folder()) else self._run / f"{name}{self._suffix}"
            topology = Topology.load(environment.topology, self._settings.topology)
            backend = backend_named(self._settings.backend)(folder, topology, self._settings, self._artifacts)
            self._providers[environment.layout] = Provider(backend, self._logs)
            self._interests[environment.layout] = interest = ExitStack()
            if self._logs:
                interest.enter_context(locked(self._run / "interests" / folder.name, name, shared=True))
        return self._providers[environment.layout]

    def _enter(self, environment: Environment, provider: Provider, held: ExitStack, alone: bool) -> BackendState:
        folder = provider.backend.folder
        with _lock(folder, "turnstile", self._progress):
            self._failures.repeat(environment)
            self._failures.repeat(environment.layout)
            try:
                if environment not in self._packages:
                    self._packages[environment] = self._prepare(environment, provider.backend)
                packages = self._packages[environment]
                alone |= any(each.exclusive for each in packages)
                with _lock(folder, "use", self._progress, shared=not alone):
                    state = provider.serving(packages)
                if not state:
                    with _lock(folder, "use", self._progress):
                        state = provider.provide(packages)
            except (SetupError, CrashedAtStart, InputError) as error:
                self._failures.remember(environment.layout if isinstance(error, NoClusters) else environment, error)
                raise
            held.enter_context(_lock(folder, "use", self._progress, shared=not alone))
        return state

    def _prepare(self, environment: Environment, backend: Backend) -> list[Package]:
        """The packages that the environment starts with."""

        def of(artifacts: Artifacts) -> list[Package]:
            packages = [each.as_asked(artifacts) for each in environment.components]
            for obstacle in filter(None, (each.obstacle for each in packages)):
                raise NotRun(obstacle)
            if environment.mirrored and Need.CONTAINERS not in backend.offers:
                packages = [each.for_mirroring() for each in packages]
            return backend.prepare(packages, environment.without)

        wanted = of(self._artifacts)
        if not isinstance(environment, BeforeUpgrade):
            return wanted
        before = self._settings.using(self._settings.upgrade_from)
        earlier = of(Artifacts(before.use, self._artifacts.progress, before, "--upgrade-from"))
        changed = tuple(new for old, new in zip(earlier, wanted, strict=True) if old.info.digest != new.info.digest)
        if not changed:
            raise InputError("--upgrade-from names the very build that is to be installed, so there is no upgrade")
        self._successors[environment] = changed
        return earlier

    def _require_upgrade(self, environment: Environment) -> None:
        names = [each.name for each in environment.components]
        if not any(key.partition(".")[0] in names for key in self._settings.upgrade_from):
            raise NotRun(f"it needs a release to start on: --upgrade-from {names[0]}=RELEASE")
        if backend_named(self._settings.backend).borrowed:
            raise NotRun("the operators of someone's own cluster are not ours to upgrade")

    def _recorder_for(self, environment: Environment, backend: Backend, state: BackendState, markers: bool) -> Recorder:
        key = state.generation, environment.watches, markers
        if not self._recorder or self._recorder[0] != key:
            self._stop_recorder()
            clients = {name: backend.kube(name) for name in backend.clusters}
            replays = isinstance(environment, BeforeUpgrade)
            recorder = Recorder(clients, environment.watches, markers=markers, replays=replays, counts=backend.quiet)
            self._recorder = key, recorder
        return self._recorder[1]

    def _stop_recorder(self) -> None:
        if self._recorder:
            self._recorder[1].stop()
            self._recorder = None


def kept_folder() -> Path:
    return paths.cache() / "kept"


def remove_kept(folder: Path, progress: Progress) -> None:
    """Remove kept clusters, once the scenarios that are using them have ended."""
    with _lock(folder, "turnstile", progress), _lock(folder, "use", progress):
        remove_backend(folder)


def _lock(folder: Path, name: str, progress: Progress, *, shared: bool = False) -> AbstractContextManager[None]:
    file = folder.with_name(f"{folder.name}.{name}.lock")
    return locked(file, f"the clusters of {folder.name}", shared=shared, progress=progress)
