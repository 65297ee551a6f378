"""Putting one question to every LocalQueue, and turning the answers into a column and a verdict.

A scenario is a question and not a queue, so that the queues are recorded once for all of them. Queues that share no
quota are asked side by side.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath

from abeyance.errors import Inconclusive, NotRun
from abeyance.history import Obj, condition, dig, is_true
from abeyance.judge import Verdict
from abeyance.kube import ApiError
from abeyance.reporting.table import VERDICTS, Cell
from abeyance.reporting.text import SHOWN_PER_CHECK
from abeyance.scenario.findings import Broken
from abeyance.scenario.session import Session
from abeyance.systems.kueue.invariants.model.matching import labels_of, rules_of, satisfies
from abeyance.systems.kueue.saved import Finding
from abeyance.systems.kueue.saved.mistakes import flavors_named
from abeyance.systems.queues.aims import Aim, aims_of
from abeyance.systems.queues.given import Given
from abeyance.systems.queues.install import install_nodes, install_queues
from abeyance.systems.queues.notices import notices_of
from abeyance.systems.queues.rows import Row, rows_of
from abeyance.systems.queues.scenario.bench import Bench, Untried, Wrong
from abeyance.systems.queues.scenario.landing import RULE
from abeyance.systems.queues.scenario.question import Outcome, Question
from abeyance.systems.queues.scenario.room import make_room

_SIDE_BY_SIDE = 8
#: After this many waits have run out, the rest are not sat through.
_MOST_EXPIRED = 8
_CLAIMS = {
    "reference": "{} names only what exists",
    "namespace": "{} can be used from its namespace",
    "cycle": "{} is part of a tree",
    "refused": "{} is accepted",
    RULE: "{} matches a node",
}

_Task = tuple[Row, Aim]


class Survey:
    """The `own_queues` fixture. A scenario calls one of its methods, once."""

    def __init__(self, session: Session, given: Given, cells: list[Cell], notices: list[str]) -> None:
        if session.lease.kept or session.lease.backend.borrowed or not session.lease.alone:
            raise NotRun("your queues are installed only on a throwaway cluster, by a scenario that is alone there")
        self._session, self._given, self._cells, self._notices = session, given, cells, notices
        self._bench = Bench(next(iter(session.clusters.values())))
        self._broken = Counter[str]()

    def are_active(self) -> None:
        """Claim that the files have no mistake, that Kueue takes every object, and that every LocalQueue is active."""
        mistakes, rows = self._install()
        for each in mistakes:
            self._report(each)
        self._notices += notices_of(self._given, self._session.lease.backend.settings)
        self._conclude("active", 1, {row.name: [self._standing(row)] for row in rows})

    def answer(self, kind: type[Question]) -> None:
        """Claim the question of each active LocalQueue, in each of its flavors."""
        bench, given = self._bench, self._given
        refused = install_nodes(bench.kube, given.saved) if kind.on_nodes else []
        _, rows = self._install()
        for each in [*kind.mistakes(given), *refused]:
            self._report(each)
        usable = [row for row in rows if row.should_be_active and not self._inactivity(row) and self._selected(row)]
        flavors = {each.name: each for each in bench.all("ResourceFlavor")}
        queues = {each.name: each for each in bench.all("ClusterQueue")}
        aims = {name: aims_of(queues[name], flavors, bench.config) for name in {row.queue for row in usable}}
        if not kind.on_nodes:
            make_room(bench, [aim for each in aims.values() for aim in each.values()])
        question = kind(bench, given, aims, usable)
        first = {row.queue: row for row in reversed(usable)}
        asked = {row.name: first[row.queue] if kind.shared else row for row in usable}
        tasks = [(row, aim) for row in usable if asked[row.name] is row for aim in aims[row.queue].values()]
        answers = self._ask_all(question, tasks)
        self._notices += dict.fromkeys(question.notices)
        column = {row.name: [self._passed_over(row)] for row in rows}
        column |= {name: [answers[row.name, each] for each in aims[row.queue]] for name, row in asked.items()}
        self._conclude(kind.column, kind.place, column)

    def _install(self) -> tuple[list[Finding], list[Row]]:
        """Returns the mistakes that keep queues from working, once Kueue has said which are active."""
        given, bench = self._given, self._bench
        with self._session.step("install your queues"):
            refused = install_queues(bench.kube, given.saved)
        self._session.record_everything()
        mistakes = [*(each for each in given.review.mistakes if each.rule != RULE), *refused]
        rows = rows_of(given.saved, mistakes)
        waiting = [row for row in rows if not (row.mistake or row.unsaved)]

        def progress() -> bool:
            before = len(waiting)
            waiting[:] = [row for row in waiting if not self._settled(row)]
            return len(waiting) < before

        bench.catch_up()
        while waiting:
            if not bench.wait("every LocalQueue is active", progress):
                break
        return mistakes, rows

    def _objects(self, row: Row) -> list[Obj | None]:
        return [
            self._bench.get("ClusterQueue", row.queue),
            self._bench.get("LocalQueue", row.local.name, row.local.namespace),
        ]

    def _settled(self, row: Row) -> bool:
        queue, local = self._objects(row)
        return bool(condition(local, "Active")) if row.stop else is_true(queue, "Active") and is_true(local, "Active")

    def _inactivity(self, row: Row) -> str:
        """Why Kueue does not call it active, or the empty string."""
        inactive = [each for each in self._objects(row) if not is_true(each, "Active")]
        return dig(condition(inactive[0], "Active"), "message") or "it has no status" if inactive else ""

    def _selected(self, row: Row) -> bool:
        """Labels that were assumed for one queue may not suit another of the same namespace."""
        labels = labels_of(self._bench.get("Namespace", row.local.namespace) or {})
        rules = rules_of(dig(self._objects(row)[0], "spec", "namespaceSelector", default={}))
        return all(satisfies(labels, each) for each in rules)

    def _standing(self, row: Row) -> Outcome:
        if row.mistake:
            return Outcome(
                Verdict.FAILED, [f"FAILED: see {PurePath(row.mistake.place).name or row.mistake.item.subject}"]
            )
        if row.unsaved:
            return self._doubt(f"the files lack {row.unsaved}, and all others of its kind: add them to --queues")
        if not all(condition(each, "Active") for each in self._objects(row)):
            return self._doubt("Kueue gave it no status in time")
        why = self._inactivity(row)
        if bool(why) != bool(row.stop):
            cause = f"Kueue says: {why}" if why else f"it is active, though its {row.stop}"
            self._break(
                "active", f"{row.local.subject} is active unless it is stopped", f"{row.local.place()}: {cause}"
            )
            return Outcome(Verdict.FAILED, [f"FAILED: {cause}"])
        if row.stop:
            return Outcome("", [f"no: {row.stop}"])
        has = {"an active queue": ""}
        if row.assumes_labels:
            return Outcome(Verdict.NOT_RUN, ["yes", "not tried: the selector, since the files lack its Namespace"], has)
        return Outcome(Verdict.PASSED, ["yes"], has)

    def _passed_over(self, row: Row) -> Outcome:
        """One that is broken or stopped has nothing, which a baseline then shows as lost."""
        if row.mistake or row.stop:
            return Outcome("", ["unusable" if row.mistake else "stopped"])
        return Outcome(Verdict.NOT_RUN, ["not tried"])

    def _ask_all(self, question: Question, tasks: Sequence[_Task]) -> dict[tuple[str, str], Outcome]:
        own: dict[Hashable, list[_Task]] = defaultdict(list)
        shared: dict[Hashable, list[_Task]] = defaultdict(list)
        for row, aim in sorted(tasks, key=lambda each: each[1].name):
            (shared[question.quotas.root(row.queue)] if question.borrows(aim) else own[row.queue]).append((row, aim))
        answers = {}

        def in_turn(lane: Iterable[_Task]) -> None:
            try:
                for row, aim in lane:
                    answers[row.name, aim.name] = self._ask(question, row, aim)
            except BaseException:
                self._bench.over.set()  # A crash is raised only once, and the others would wait for nothing.
                raise

        with (
            self._session.step(f"ask {len(tasks)} times: {question.column}"),
            ThreadPoolExecutor(_SIDE_BY_SIDE) as pool,
        ):
            try:
                for lanes in (own, shared):
                    list(pool.map(in_turn, lanes.values()))
            finally:
                self._bench.over.set()
        return answers

    def _ask(self, question: Question, row: Row, aim: Aim) -> Outcome:
        if self._bench.over.is_set() or self._bench.expired >= _MOST_EXPIRED:
            return self._doubt(
                "some queues were not asked, since too many waits had run out, or the scenario had ended"
            )
        try:
            return question.ask(row, aim)
        except Untried as why:
            return Outcome(Verdict.NOT_RUN, [f"not tried: {why}"])
        except (Inconclusive, ApiError) as error:
            return self._doubt(f"{row.local.subject}, flavor {aim.name}: {error}")
        except Wrong as wrong:
            queue = self._given.saved.get("ClusterQueue", row.queue) or row.local
            path = next((path for path, name in flavors_named(queue) if name == aim.name), ())
            summary = f"{queue.place(*path)}: in flavor {aim.name}, {queue.subject} {wrong}"
            self._break(question.check, question.claim.format(row.local.subject), summary)
            return Outcome(Verdict.FAILED, [f"{aim.name}: FAILED, it {str(wrong).partition(';')[0]}"])

    def _report(self, mistake: Finding) -> None:
        claim = _CLAIMS.get(mistake.rule, "{} can be meant as it is written").format(mistake.item.subject)
        self._break(mistake.rule, claim, f"{mistake.place}: {mistake.cause}".removeprefix(": "), mistake.fix)

    def _break(self, check: str, claim: str, summary: str, hint: str = "") -> None:
        self._broken[check] += 1
        if self._broken[check] > SHOWN_PER_CHECK:  # A failure's text leaves these out, and each needs mending.
            self._notices.append(f"also failed: {summary}" + (f"; {hint}" if hint else ""))
        self._session.findings.add(Broken(check, claim, summary, hint=hint))

    def _doubt(self, text: str) -> Outcome:
        self._session.findings.add(Inconclusive(text))
        return Outcome(Verdict.INCONCLUSIVE, [f"INCONCLUSIVE: {text}"])

    def _conclude(self, column: str, place: int, outcomes: dict[str, list[Outcome]]) -> None:
        for name, parts in outcomes.items():
            verdict = min((each.verdict for each in parts), key=VERDICTS.index, default="")
            lines = list(dict.fromkeys(line for each in parts for line in each.lines))
            has = {key: value for each in parts for key, value in each.has.items()}
            self._cells.append(Cell("LocalQueue", name, column, place, str(verdict), lines, has))
        parts = [each for parts in outcomes.values() for each in parts]
        held = sum(each.verdict == Verdict.PASSED or each.confirmed or bool(each.has) for each in parts)
        # A baseline knows a violation by how many claims held before it, which must not depend on other queues.
        if held and not self._broken:
            self._session.recording.note("claim", f"{column}: held in {held} of {len(parts)} trials")
        elif not self._broken:
            reasons = Counter(each.lines[-1].removeprefix("not tried: ") for each in parts if each.lines)
            why = next(iter(reasons.most_common()), ("no queue has a flavor",))[0]
            raise NotRun(f"{column}: no LocalQueue could be tried ({why})")
