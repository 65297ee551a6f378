"""A kind whose record is shown to be complete by a list, with no write that could wake a controller.

If the watch has brought the newest change that the list shows, and the deletion of all that the list lacks, then it has
brought everything up to the list's version. The one exception is an object that came and went unseen meanwhile. The
watch still brings that, and it is then reported as a gap.
"""

from typing import Any

from abeyance import timeouts
from abeyance.history import Obj
from abeyance.kube import Kube, Ref
from abeyance.recorder.stream import Stream


class ListedStream(Stream):
    def __init__(self, kube: Kube, ref: Ref, cursor: int, **options: Any) -> None:
        objects, listed_at = kube.list(ref)
        #: What exists at the cursor, and the version up to which a list has shown that nothing more is to come.
        self._live, self._vouched = _uids(objects), 0
        self._changed_at = 0
        super().__init__(kube, ref, max(cursor, listed_at), **options)

    def position(self) -> int:
        with self._moved:
            return max(self.cursor, self._vouched)

    def catch_up(self) -> None:
        objects, present = self.kube.list(self.ref)
        listed = _uids(objects)
        newest = max((int(each["metadata"]["resourceVersion"]) for each in objects), default=0)

        def agrees() -> bool:
            return self.cursor >= present or (self.cursor >= newest and self._live == listed)

        with self._moved:
            if self._moved.wait_for(agrees, timeouts.LISTED):
                self._vouched = max(self._vouched, present)
                return
        super().catch_up()
        with self._moved:
            # A gap may have hidden a creation or a deletion.
            if self._changed_at <= present:
                self._live = listed

    def _deliver(self, type_: str, obj: Obj) -> None:
        version = int(obj["metadata"]["resourceVersion"])
        with self._moved:
            if type_ != "BOOKMARK" and version > self.cursor:
                if version <= self._vouched:
                    self._on_gap(self.cursor, f"a {self.ref.kind} came and went while its watch was behind")
                (self._live.discard if type_ == "DELETED" else self._live.add)(obj["metadata"]["uid"])
                self._changed_at = version
            super()._deliver(type_, obj)


def _uids(objects: list[Obj]) -> set[str]:
    return {each["metadata"]["uid"] for each in objects}
