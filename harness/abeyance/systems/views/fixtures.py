"""The fixtures of the views, and which of KueueViz's scenarios can be run."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from urllib.parse import urlsplit

import allure
import pytest

from abeyance.artifacts import Artifacts, Fetched, Source
from abeyance.backends import Need, backend_named
from abeyance.errors import NotRun
from abeyance.network.relay import LOOPBACK
from abeyance.network.web import serve_pages
from abeyance.plugin.options import SETTINGS
from abeyance.plugin.selection import PLAN
from abeyance.scenario.cluster import Cluster
from abeyance.settings import Settings
from abeyance.systems.kueue.install.component import METRICS_PORT
from abeyance.systems.kueue.scenario.admin import KueueAdmin
from abeyance.systems.views.install import kueuectl as kueuectl_
from abeyance.systems.views.install.kueueviz import FRONTEND_ORIGIN, PORT, Half, KueueViz, KueueVizFrontend
from abeyance.systems.views.scenario.browser import browser, find_chromium
from abeyance.systems.views.scenario.busy import Busy
from abeyance.systems.views.scenario.frontend import Frontend
from abeyance.systems.views.scenario.kueuectl import Kueuectl
from abeyance.systems.views.scenario.kueueviz import KueueVizServer
from abeyance.systems.views.scenario.metrics import Metrics
from abeyance.systems.views.scenario.visibility import Visibility

#: Those that the scenario declares, whether or not they are installed for it.
_HALVES = pytest.StashKey[list[Half]]()


@pytest.fixture
def busy(kueue: KueueAdmin) -> Busy:
    """Queues in two cohorts, and a series of changes to their work."""
    return Busy(kueue)


@pytest.fixture
def metrics(cluster: Cluster) -> Iterator[Metrics]:
    """Kueue's metrics."""
    with cluster.session.lease.backend.operator(cluster.name, "kueue").reach(METRICS_PORT) as port:
        yield Metrics(cluster, port)


@pytest.fixture
def visibility(cluster: Cluster) -> Visibility:
    """Kueue's visibility API."""
    return Visibility(cluster)


@pytest.fixture
def kueuectl(cluster: Cluster) -> Kueuectl:
    """The kueuectl of the Kueue under test."""
    backend = cluster.session.lease.backend
    program, cluster.info.components["kueuectl"] = kueuectl_.program(backend.artifacts)
    path = os.pathsep.join([str(backend.artifacts.conda("kubernetes-client")), *os.get_exec_path()])  # It runs kubectl.
    cache = cluster.session.lease.run / "kubectl" / cluster.session.tag
    own = {"PATH": path, "KUBECONFIG": str(backend.kubeconfig(cluster.name)), "KUBECACHEDIR": str(cache)}
    return Kueuectl(cluster, program, {**os.environ, **own})


@pytest.fixture
def kueueviz(cluster: Cluster, request: pytest.FixtureRequest) -> Iterator[KueueVizServer]:
    """KueueViz's backend."""
    with ExitStack() as held:
        server = KueueVizServer(cluster, _address(cluster, KueueViz, held), held)
        if cluster.session.lease.backend.borrowed or KueueViz.name not in cluster.session.lease.packages:
            secured = server.answers("/auth/status", 200).get("authMode") != "Disabled"
            if KueueViz(secured) not in request.node.stash[_HALVES]:
                raise NotRun(f"the running KueueViz {'demands' if secured else 'asks for no'} token, unlike this one's")
        yield server


@pytest.fixture
def frontend(cluster: Cluster, kueueviz: KueueVizServer, request: pytest.FixtureRequest) -> Iterator[Frontend]:
    """KueueViz's pages. A picture of each goes into the report, however the scenario ends."""
    from playwright.sync_api import Error

    def keep(name: str, picture: bytes) -> None:
        cluster.session.recording.path.with_suffix(f".{name}.png").write_bytes(picture)
        allure.attach(picture, name=name, attachment_type=allure.attachment_type.PNG)

    with ExitStack() as held:
        url = _address(cluster, KueueVizFrontend, held)
        rules = [f"EXCLUDE {urlsplit(each).hostname}" for each in (url, kueueviz.url)]
        running = "url" in cluster.session.lease.backend.artifacts.source(KueueVizFrontend.name).extra
        if KueueViz(secured=True) in request.node.stash[_HALVES] and not running:
            url, rules = FRONTEND_ORIGIN, [f"MAP {urlsplit(FRONTEND_ORIGIN).hostname} {urlsplit(url).netloc}", *rules]
        pages = Frontend(cluster, held.enter_context(browser(rules)), url, kueueviz.url, keep)
        yield pages
        with suppress(Error):  # A browser that has died has spoilt the scenario already.
            pages.photograph()


def pytest_runtest_setup(item: pytest.Item) -> None:
    """Before any cluster starts: raise NotRun for what cannot be had, and install nothing that is there already."""
    plan = item.stash.get(PLAN, None)
    item.stash[_HALVES] = halves = (
        [each for each in plan.environment.components if isinstance(each, Half)] if plan else []
    )
    if plan and halves:
        settings = item.config.stash[SETTINGS]
        if missing := [each for each in halves if not _obtainable(each, settings)]:
            raise NotRun("; ".join(f"there is no KueueViz {each.container}: {each.how_to_supply}" for each in missing))
        if KueueVizFrontend() in halves:
            find_chromium()
        external = [each for each in halves if not _installed(type(each), settings)]
        installed = tuple(each for each in plan.environment.components if each not in external)
        item.stash[PLAN] = replace(plan, environment=replace(plan.environment, components=installed))


def _obtainable(half: Half, settings: Settings) -> bool:
    source = Source.parse(half.name, settings.use)
    wanted = half.wants_image(Artifacts(settings.use, lambda _: None, settings))
    return bool(
        half.external(source) or source.binary or wanted or (_runs_images(settings) and not settings.pack_releases)
    )


def _runs_images(settings: Settings) -> bool:
    return Need.CONTAINERS in backend_named(settings.backend).offers


def _installed(half: type[Half], settings: Settings) -> bool:
    """With no containers, we serve the frontend's files ourselves."""
    external = half.external(Source.parse(half.name, settings.use))
    return not external and (half is not KueueVizFrontend or _runs_images(settings))


def _address(cluster: Cluster, half: type[Half], held: ExitStack) -> str:
    backend = cluster.session.lease.backend
    source = backend.artifacts.source(half.name)
    if _installed(half, backend.settings):
        return f"http://{LOOPBACK}:{held.enter_context(backend.operator(cluster.name, half.name).reach(PORT))}"
    cluster.info.components[half.name] = info = half.info(backend.artifacts)
    if "url" in source.extra and not source.checkout:
        return source.extra["url"]
    pages = Fetched(source.checkout, {}) if source.checkout else KueueVizFrontend.pages(backend.artifacts)
    info.fetched.update(pages.digests)
    return f"http://{LOOPBACK}:{held.enter_context(serve_pages(pages.path))}"
