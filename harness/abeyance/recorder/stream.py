"""One kind on one cluster, followed without loss.

The cursor is a promise: every change up to that resource version has been delivered. A dropped watch resumes from the
cursor. If the server can no longer serve that version, the loss is reported as a gap and never papered over.
"""

import threading
from collections.abc import Callable

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Ref, Throttled, Unreachable, Watch
from abeyance.recorder.replay import replay

#: The server sends a bookmark two seconds before a watch is due to end, so this is the shortest watch that gets one.
_BOOKMARK_WATCH = 3
_RECONNECT_PAUSE = 0.1


class Stream:
    def __init__(
        self,
        kube: Kube,
        ref: Ref,
        cursor: int,
        *,
        on_event: Callable[[str, Obj], None],
        on_gap: Callable[[int, str], None],
        replays: bool = False,
    ) -> None:
        self._replays = replays
        self.kube, self.ref, self.cursor = kube, ref, cursor
        self._on_event, self._on_gap = on_event, on_gap
        self._moved = threading.Condition()
        self._stopping = threading.Event()
        self._watch: Watch | None = None
        self._trouble = ""
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name=f"watch {ref}", daemon=True)
        self._thread.start()

    def position(self) -> int:
        """The cursor, counting an event that is being delivered just now."""
        with self._moved:
            return self.cursor

    def reach(self, version: int) -> None:
        """Wait for a version that this kind is known to have an event at. Raises Inconclusive."""
        with self._moved:
            self._moved.wait_for(lambda: self.cursor >= version or self._error, timeouts.FENCE)
        self._require(version)

    def catch_up(self) -> None:
        """Reach the present without writing, by way of a bookmark. Takes a second or two. Raises Inconclusive."""
        present = self.kube.revision(self.ref)
        for _ in range(int(timeouts.FENCE / _BOOKMARK_WATCH)):
            if self.cursor >= present:
                break
            # This second watch starts at the cursor too, so whichever of the two is ahead may deliver.
            watch = self.kube.watch(self.ref, after=self.cursor, seconds=_BOOKMARK_WATCH)
            try:
                for type_, obj in watch:
                    self._deliver(type_, obj)
                    if self.cursor >= present:
                        break
            except Throttled as error:
                if error.retry_after > _BOOKMARK_WATCH:
                    raise
                self._stopping.wait(error.retry_after)
        self._require(present)

    def check(self) -> None:
        """Raise in the caller what went wrong in the thread."""
        if self._error:
            raise Inconclusive(f"recording {self.ref} failed: {self._error!r}")

    def stop(self) -> None:
        self._stopping.set()
        if self._watch:
            self._watch.interrupt()
        self._thread.join(timeouts.THROTTLED + timeouts.REQUEST + timeouts.STOP)
        if self._thread.is_alive():
            raise RuntimeError(f"the watch of {self.ref} would not stop")

    def _require(self, version: int) -> None:
        self.check()
        if self.cursor < version:
            raise Inconclusive(f"the watch of {self.ref} did not catch up{self._trouble}")

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                try:
                    self._follow()
                except (ApiError, Unreachable) as error:
                    self._trouble = f": {error}"
                    asked = error.retry_after if isinstance(error, Throttled) else _RECONNECT_PAUSE
                    self._stopping.wait(min(asked, timeouts.WATCH))
        except Exception as error:
            with self._moved:
                self._error = error
                self._moved.notify_all()

    def _follow(self) -> None:
        try:
            self._watch = self.kube.watch(self.ref, after=self.cursor, patient=False)  # `stop` must end the pause.
            if self._stopping.is_set():
                self._watch.interrupt()
            for type_, obj in self._watch:
                self._deliver(type_, obj)
        except ApiError as error:
            if error.code != 410:
                raise
            present = self.kube.revision(self.ref)
            missed = replay(self.kube, self.ref, self.cursor, present) if self._replays else None
            with self._moved:
                if missed is None:
                    self._on_gap(self.cursor, f"the watch of {self.ref} could not resume: {error.message}")
                for type_, obj in missed or ():
                    self._deliver(type_, obj)
                self.cursor = max(self.cursor, present)
                self._moved.notify_all()

    def _deliver(self, type_: str, obj: Obj) -> None:
        version = int(obj["metadata"]["resourceVersion"])
        with self._moved:
            if version > self.cursor:
                if type_ != "BOOKMARK":
                    self._on_event(type_, obj)
                self.cursor = version
                self._moved.notify_all()
