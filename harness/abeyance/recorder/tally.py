"""Proving a record complete by counting.

etcd gives each change the next whole number, and that is its resource version. So once every number up to the present
one has arrived on some watch, no watch has anything older on its way. That proof costs no write. A change of a kind
that nobody watches leaves a hole in the count, which only a marker, a list or a bookmark can cross.
"""

import threading

from abeyance import timeouts
from abeyance.kube import Ref

#: Kinds that change beside any scenario. Unless they are recorded, they are watched only to be counted.
COUNTED = (
    *(Ref("v1", kind) for kind in ("Event", "ServiceAccount", "ConfigMap", "Namespace", "Node", "Service")),
    Ref("coordination.k8s.io/v1", "Lease"),
)
#: A kind to ask for the present version. The answer is quickest if the API server keeps no cache of it.
CLOCK = Ref("v1", "PodTemplate")
#: Then the count begins anew, which is one more hole.
_REMEMBERED = 100_000


class Tally:
    """The resource versions of one cluster at which a change has been delivered."""

    def __init__(self) -> None:
        #: From a version to a later one, where each change after the first and up to the second has been delivered.
        self._onward: dict[int, int] = {}
        self._grown = threading.Condition()
        #: A hole before this version has been waited for once, in vain.
        self._given_up = 0

    def add(self, version: int) -> None:
        with self._grown:
            if len(self._onward) > _REMEMBERED:
                self._onward.clear()
            self._onward.setdefault(version - 1, version)
            self._grown.notify_all()

    def extend(self, version: int) -> int:
        """How far a record that is complete to `version` is known to be complete."""
        with self._grown:
            end = version
            while end in self._onward:
                end = self._onward[end]
            if end > version:
                self._onward[version] = end
            return end

    def await_count(self, version: int, present: int) -> None:
        """Give the changes after `version` a moment to arrive."""
        with self._grown:
            hopeful = self.extend(version) >= self._given_up
            if hopeful and not self._grown.wait_for(lambda: self.extend(version) >= present, timeouts.COUNTED):
                self._given_up = max(self._given_up, present)
