"""The source of brief violations for benchmarks/peer.py. It treats both tools alike."""

import random
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from abeyance import job, pod
from abeyance.history import Obj
from abeyance.kube import Kube, Ref, Unreachable

#: Victims with a lower number than this get no pod.
CONTROLS = 5
DONE = "abeyance.dev/rogue-done"
_LIFE = 0.02
_JOBS = Ref("batch/v1", "Job")


def victim(number: int) -> Obj:
    return job(name=f"victim-{number}", spec={"suspend": True})


class Rogue:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._visits: list[Future[None]] = []
        #: Seconds from the answer to each pod's creation to the answer to its deletion.
        self.lives: list[float] = []

    def __enter__(self) -> "Rogue":
        self._watch = self._kube.watch(_JOBS, after=self._kube.revision(_JOBS), seconds=3600)
        self._thread = threading.Thread(target=self._follow)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.interrupt()
        self._thread.join()
        for visit in self._visits:
            visit.result()

    def _follow(self) -> None:
        with ThreadPoolExecutor(8) as pool, suppress(Unreachable):
            for type_, obj in self._watch:
                if type_ == "ADDED" and obj["metadata"]["name"].startswith("victim-"):
                    self._visits.append(pool.submit(self._visit, obj))

    def _visit(self, victim: Obj) -> None:
        name, namespace, uid = (victim["metadata"][key] for key in ("name", "namespace", "uid"))
        number = int(name.removeprefix("victim-"))
        time.sleep(random.Random(number).uniform(0.2, 1.0))
        if number >= CONTROLS:
            # Gated, so that it goes as soon as it is deleted; and not controlled, so that only we delete it.
            stray = pod(name=name, labels={"job-name": name}, schedulingGates=[{"name": "abeyance.dev/rogue"}])
            owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid}
            stray["metadata"] |= {"namespace": namespace, "ownerReferences": [owner]}
            self._kube.create(stray)
            born = time.perf_counter()
            time.sleep(_LIFE)
            self._kube.delete(Ref.of(stray))
            self.lives.append(time.perf_counter() - born)
        self._kube.patch(Ref.of(victim), {"metadata": {"annotations": {DONE: "true"}}})
