import threading
from contextlib import ExitStack, contextmanager

import pytest
from scenario.stand_in_backend import ENVIRONMENT, StandInBackend

from abeyance.backends.catalogue import BACKENDS
from abeyance.environments import Pool
from abeyance.scenario.session import Session
from abeyance.settings import Settings


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """The stand-in takes the place of the `local` backend, with a cache of its own."""
    monkeypatch.setitem(BACKENDS, "local", StandInBackend)
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def pool(stand_in, tmp_path):
    (tmp_path / "run").mkdir()
    pool = Pool(tmp_path / "run", Settings(), lambda _: None, None)
    yield pool
    pool.close()


@pytest.fixture
def begin(pool, tmp_path):
    """Opens a session on an environment."""
    with ExitStack() as held:

        def begin(environment=ENVIRONMENT):
            lease = held.enter_context(pool.lease(environment, alone=True))
            session = Session(lease, "test", tmp_path / "history.jsonl", again="")
            session.open()
            return session

        yield begin


@pytest.fixture
def session(begin):
    return begin()


@pytest.fixture
def cluster(session):
    return session.clusters["main"]


@pytest.fixture
def meanwhile():
    """Plays a controller for a block: calls `act` with 0, 1, 2 and so on, at intervals."""

    @contextmanager
    def meanwhile(act, *, every=0.05, times=10_000):
        done = threading.Event()

        def play():
            for turn in range(times):
                if done.wait(every):
                    return
                act(turn)

        (thread := threading.Thread(target=play)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    return meanwhile
