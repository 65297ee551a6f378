"""Judging a history as it grows, and waiting while an obligation is open.

The judge reads the very records that are saved, and each look and witness is a note among them, so `check` repeats
what happened here.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property, partial

from abeyance import timeouts
from abeyance.errors import AbeyanceError, Inconclusive
from abeyance.history import Change
from abeyance.judge.grace import GRACE
from abeyance.judge.judging import Judge
from abeyance.recorder.audit import AuditLog
from abeyance.scenario.findings import Broken
from abeyance.scenario.supervisor import Supervisor
from abeyance.scenario.witnessing import travel
from abeyance.waiting import side_by_side

#: Seconds. News comes in bursts and each look costs a fence, so a look waits for a lull, or at most a pause.
_LULL, _PAUSE = 0.05, 1.0


class Rest:
    def __init__(self, session: Supervisor, audits: Mapping[str, AuditLog]) -> None:
        self._session, self._recording, self._audits = session, session.recording, audits
        self._complete = dict.fromkeys(session.lease.clusters, 0)
        self._over = False
        self._kinds: list[str] | None = None
        #: How many records had arrived at the last look.
        self._seen = 0

    @cached_property
    def judge(self) -> Judge:
        """Made late, since an upgrade adds to the header."""
        return Judge(self._recording.header)

    def reach(self, *, wait: bool = True, regardless: bool = False, over: bool = True) -> None:
        """Complete the record, and wait while anything is open. Raises Inconclusive, and Broken for a crash.

        After a broken claim it waits only if told to `regardless`, and an interrupt then ends only the wait.
        `over` is False for a rest between two steps.
        """
        self._over, deadline = over, time.monotonic() + timeouts.REST
        self._look()
        if not wait or (self.judge.stopped_short and not regardless):
            return
        # Under a fault or a hold, no grace runs out.
        while self.judge.open() and not self.judge.world.disturbances and time.monotonic() < deadline:
            try:
                self._require_operators()
                if overdue := self._overdue(GRACE):
                    self._witness(overdue[0], lambda: True)
                else:
                    self._await_news()
                    self._look()
            except KeyboardInterrupt:
                if not regardless:
                    raise
                raise Inconclusive("interrupted while obligations were open") from None

    def reach_after_teardown(self) -> None:
        """As `reach`, but from here on a fence covers only pods and the kinds that the scenario had objects of."""
        used = {each.kind for each in self._recording.records[:] if isinstance(each, Change)} | {"Pod"}
        self._kinds = [each.kind for each in self._session.recorder.watched if each.kind in used]
        self.reach()

    def accompany(self, ends_within: Callable[[float], bool]) -> None:
        """While a command runs, send a witness for what stays open for long, which its clean-up would hide."""
        patience = timeouts.LONG_OPEN
        while not ends_within(timeouts.LOOK_EVERY):
            # The command may be the cause of any trouble. A crash is recorded, and what lasts is found at the end.
            with suppress(AbeyanceError, Broken):
                if self._has_news() or self.judge.open():
                    self._look()
                for component in self._overdue(patience)[:1]:
                    patience *= 2  # If it decides nothing, the next one waits longer.
                    self._witness(component, lambda: not ends_within(0))
                if not self._overdue(timeouts.LONG_OPEN):
                    patience = timeouts.LONG_OPEN

    def catch_up(self) -> None:
        """Read the notes and violations since the last look. Changes wait for the next one."""
        self.judge.read(self._recording.order(self._complete, self._audits))

    def _look(self, what: str = "look", text: str = "look for open obligations", **data: object) -> None:
        session = self._session
        try:
            side_by_side(partial(session.fence, kinds=self._kinds), session.lease.clusters)
        finally:
            self._seen = len(self._recording.records)
            self._complete = {cluster: session.recorder.complete_to(cluster, self._kinds) for cluster in self._complete}
            self.catch_up()
        self.judge.read([self._recording.mark(self._recording.now(), what, text, over=self._over, **data)])

    def _witness(self, component: str, wanted: Callable[[], bool]) -> None:
        """It turns back once nothing needs it."""
        began = looked = self._recording.now()
        with ExitStack() as cleanup:
            self._require_operators()
            for _ in travel(self._session, component, cleanup):
                time.sleep(2 * _LULL)
                self._require_operators()
                if self._has_news() and self._recording.now() - looked >= _PAUSE:
                    self._look()
                    looked = self._recording.now()
                if not (wanted() and component in self._overdue(GRACE)):
                    return
            text = f"{component or 'every operator'} has had its chance"
            self._look("witness", text, began=began, components=[component])

    def _overdue(self, age: float) -> list[str]:
        return [each.component for each in self.judge.open() if each.age >= age]

    def _has_news(self) -> bool:
        return len(self._recording.records) > self._seen or self._recording.held_back

    def _await_news(self) -> None:
        deadline = time.monotonic() + _PAUSE
        self._recording.await_more(self._seen, _LULL if self._recording.held_back else _PAUSE)
        seen = self._seen
        while seen < (seen := len(self._recording.records)) and time.monotonic() < deadline:
            time.sleep(_LULL)

    def _require_operators(self) -> None:
        for cluster in self._complete:
            self._session.require_operators_at_work(cluster, "the wait for what is still open")
