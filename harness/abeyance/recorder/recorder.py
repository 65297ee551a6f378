"""The watches on a set of clusters, shared by the recordings that one process makes in turn."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from abeyance.errors import Inconclusive, NotRun, SetupError
from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Ref, Unreachable, tolerating
from abeyance.recorder.listed import ListedStream
from abeyance.recorder.markers import MARKER_NAME, MARKER_NAMESPACE, MIRROR_LABEL, WITNESS_PREFIX, Watched
from abeyance.recorder.recording import Recording
from abeyance.recorder.stream import Stream
from abeyance.recorder.tally import CLOCK, COUNTED, Tally
from abeyance.waiting import poll, side_by_side

#: A marker's write goes through the operator's webhook. If that is stalled, a bookmark is the quicker way.
_MARKER_PATIENCE = 3.0


class Recorder:
    def __init__(
        self,
        clusters: Mapping[str, Kube],
        kinds: Sequence[Watched],
        *,
        markers: bool = True,
        replays: bool = False,
        counts: bool = False,
    ) -> None:
        """Start watching. With `markers=False` nothing is written to the clusters, and fences are slower.

        With `replays`, what a watch cannot resume is read back from the store, which suits only small clusters.
        With `counts`, a fence first tries counting, which needs all kinds in one etcd and suits only quiet clusters.
        """
        self._replays, self._counts = replays, counts
        self._clusters = clusters
        barred = side_by_side(lambda each: each.standing and _barred(clusters.values(), each.ref), kinds)
        self.watched = [each for each, no in zip(kinds, barred, strict=True) if not no]
        self.kinds = frozenset(each.kind for each in self.watched)
        self._barred = {each.kind for each in kinds} - self.kinds
        self.recording: Recording | None = None
        self._markers: dict[tuple[str, str], Ref] = {}
        self._streams: dict[str, dict[str, Stream]] = {name: {} for name in clusters}
        self._tallies = {name: Tally() for name in clusters}
        self._only_counted: list[Stream] = []
        try:
            side_by_side(lambda name: self._start(name, clusters[name], self.watched, markers), clusters)
        except BaseException:
            self.stop()
            raise

    def fence(self, cluster: str, kinds: Collection[str] | None = None, *, quietly: bool = False) -> int:
        """Make the record of `kinds` (or of all) complete up to now, and return the version that it is complete to.

        `quietly` leaves the markers alone, for when their webhooks are down. Raises Inconclusive.
        """
        try:
            side_by_side(partial(self._fence, cluster, quietly), self._behind(cluster, kinds))
        except ApiError as error:
            raise Inconclusive(f"could not complete the record of cluster {cluster}: {error}") from None
        return self.complete_to(cluster, kinds)

    def complete_to(self, cluster: str, kinds: Collection[str] | None = None) -> int:
        return self._tallies[cluster].extend(min(stream.position() for stream in self._of(cluster, kinds)))

    def find_existing(self) -> None:
        """Record what is on the clusters already. Call it before anything writes to them."""
        for cluster, streams in self._streams.items():
            for stream in streams.values():
                for obj in stream.kube.list(stream.ref)[0]:
                    self._on_event(cluster, "FOUND", obj)

    def check(self) -> None:
        for stream in self._all():
            stream.check()

    def stop(self) -> None:
        side_by_side(Stream.stop, [*self._all(), *self._only_counted])

    def _behind(self, cluster: str, kinds: Collection[str] | None) -> list[Stream]:
        """The streams that counting does not show to be complete up to now."""
        streams, tally = self._of(cluster, kinds), self._tallies[cluster]
        if not self._counts:
            return streams
        present = self._clusters[cluster].revision(CLOCK)
        tally.await_count(self.complete_to(cluster, kinds), present)
        return [each for each in streams if tally.extend(each.position()) < present]

    def _of(self, cluster: str, kinds: Collection[str] | None) -> list[Stream]:
        if missing := sorted(self._barred.intersection(kinds or ())):
            raise NotRun(f"it needs to watch the kind {missing[0]}, which the cluster's role does not allow")
        return [self._streams[cluster][kind] for kind in kinds or self.kinds]

    def _all(self) -> list[Stream]:
        return [stream for streams in self._streams.values() for stream in streams.values()]

    def _start(self, cluster: str, kube: Kube, kinds: Sequence[Watched], markers: bool) -> None:
        if markers:
            kube.apply(MARKER_NAMESPACE)
            side_by_side(partial(self._plant, cluster, kube), [each for each in kinds if each.spec is not None])
        refs = [each.ref for each in kinds]
        # A kind's cache fills on first use, and refuses requests until it has.
        first = side_by_side(lambda ref: poll(f"a list of {ref}", partial(kube.revision, ref)), refs)
        second = side_by_side(kube.revision, refs)
        if min(second) < max(first):
            raise SetupError(f"cluster {cluster} keeps its kinds in several stores, so their changes cannot be ordered")
        on_event, on_gap = partial(self._on_event, cluster), partial(self._on_gap, cluster)
        start = max(second)  # One for all, or the count would begin with holes.
        for each in kinds:
            self._streams[cluster][each.kind] = (ListedStream if each.standing else Stream)(
                kube, each.ref, start, on_event=on_event, on_gap=on_gap, replays=self._replays
            )
        count = partial(self._count, cluster)
        for ref in COUNTED if self._counts else ():
            if ref not in refs:  # What such a watch loses is a hole in the count, and no gap in the record.
                self._only_counted.append(Stream(kube, ref, start, on_event=count, on_gap=lambda *_: None))

    def _plant(self, cluster: str, kube: Kube, watched: Watched) -> None:
        marker = watched.marker(namespaced=kube.namespaced(watched.ref))

        def planted() -> bool:
            with tolerating(409):  # Another process was first.
                kube.create(marker)
            return True

        poll(f"the {watched.kind} marker to be accepted", planted)
        self._markers[cluster, watched.kind] = Ref.of(marker)

    def _fence(self, cluster: str, quietly: bool, stream: Stream) -> None:
        marker, touched = self._markers.get((cluster, stream.ref.kind)), None
        if marker and not quietly:
            touch = {"metadata": {"annotations": {"abeyance.dev/fence": uuid.uuid4().hex}}}
            with suppress(ApiError, Unreachable):
                touched = stream.kube.patch(marker, touch, timeout=_MARKER_PATIENCE)
        if touched:
            stream.reach(int(touched["metadata"]["resourceVersion"]))
        else:
            stream.catch_up()

    def _on_event(self, cluster: str, type_: str, obj: Obj) -> None:
        metadata, recording = obj["metadata"], self.recording
        names = metadata["name"], metadata.get("namespace", "")
        ours = any(each == MARKER_NAME or each.startswith(WITNESS_PREFIX) for each in names)
        if recording and not (ours or MIRROR_LABEL in metadata.get("labels", ())):
            recording.offer(cluster, type_, obj)
        self._count(cluster, type_, obj)

    def _count(self, cluster: str, type_: str, obj: Obj) -> None:
        """Only after the recording has the change."""
        if self._counts and type_ != "FOUND":
            self._tallies[cluster].add(int(obj["metadata"]["resourceVersion"]))

    def _on_gap(self, cluster: str, after: int, reason: str) -> None:
        if recording := self.recording:
            recording.gap(cluster, after, reason)


def _barred(clusters: Iterable[Kube], ref: Ref) -> bool:
    """Whether some cluster forbids us to list or to watch the kind."""
    for kube in clusters:
        try:
            watch = kube.watch(ref, after=kube.revision(ref))
            watch.interrupt()
            for _ in watch:  # Reading it to its end frees the connection.
                pass
        except ApiError as error:
            if error.code == 403:
                return True
        except Unreachable:
            pass  # Starting the watch says what is wrong.
    return False
