"""Over made-up runs: status 0 never comes with something selected and unjudged, or with a violation that is new."""

from collections import Counter
from dataclasses import dataclass, replace

from gate.verdicts import result, violation
from hypothesis import find, given, seed, settings
from hypothesis import strategies as st

from abeyance.reporting.answer import Ending
from abeyance.reporting.comparison import Repeats

#: All different, though some share a check and a claim.
FAULTS = [
    violation("accepted", "a valid write is accepted", "POST /workloads was refused: denied"),
    violation("accepted", "a valid write is accepted", "PATCH /workloads/a/status was refused: denied"),
    violation("no-crash", "an operator stays up", "kueue exited:\n  panic: nil map"),
    violation("no-crash", "an operator stays up", "kueue exited:\n  panic: out of range"),
    violation("never", "Job job-1 has a pod"),
]
NAMES = ["test_a", "test_b", "test_c"]
SETTINGS = settings(max_examples=500, deadline=None, database=None)


@dataclass(frozen=True)
class Fate:
    """What truly became of a scenario. The properties read this, and the gate reads the result made from it."""

    faults: tuple[int, ...] = ()
    point: int = 0
    excused: bool = False
    doubt: bool = False
    ran: bool = True

    @property
    def broken(self):
        return Counter((each, self.point) for each in self.faults)

    def result(self, name):
        defect, doubt = "kueue-10631" if self.excused else None, "a gap" if self.doubt else ""
        broken = [FAULTS[each] for each in self.faults]
        return result(
            *broken, name=name, defect=defect, doubt=doubt, claims=self.point, not_run="" if self.ran else "no"
        )


faults = st.lists(st.integers(0, len(FAULTS) - 1), min_size=1, max_size=2).map(tuple)
broken = st.builds(Fate, faults, st.integers(0, 1), st.booleans(), st.sampled_from([False, False, False, True]))
fates = st.sampled_from([Fate()] * 4 + [Fate(doubt=True), Fate(ran=False)]) | broken


@dataclass(frozen=True)
class Case:
    #: By scenario: its first run, then its repeats.
    ours: dict
    theirs: dict | None
    strict: bool
    profile: bool
    skipped: bool
    cut_short: bool

    @property
    def status(self):
        def first(side):
            return [runs[0].result(name) for name, runs in side.items()]

        def later(side):
            return [run.result(f"{name}[round-{n}]") for name, runs in side.items() for n, run in enumerate(runs[1:])]

        problems, skipped = [(3, "cut short")] * self.cut_short, {"test_y.py": "no module"} if self.skipped else {}
        ending = Ending(first(self.ours), "", self.strict, self.profile, problems, skipped)
        if self.theirs is None:
            return ending.answer().status
        return ending.answer(first(self.theirs), Repeats(later(self.ours), later(self.theirs))).status


@st.composite
def cases(draw):
    """Few runs would pass by chance, so the baseline is mostly like the run."""
    ours, theirs, compared = {}, {}, draw(st.integers(0, 3)) > 0
    for name in NAMES[: draw(st.integers(0, 3))]:
        now = draw(fates)
        near = [
            now,
            now,
            replace(now, point=1 - now.point),
            replace(now, faults=tuple(e ^ 1 for e in now.faults if e < 4)),
        ]
        alike = st.sampled_from(near) | fates
        ours[name] = [now, *draw(st.lists(alike, max_size=compared))]
        if runs := draw(st.lists(alike, max_size=3)):
            theirs[name] = runs
    ours |= {"test_sound": [Fate()]} if draw(st.integers(0, 3)) else {}
    rarely = st.sampled_from([False] * 5 + [True])
    return Case(ours, theirs if compared else None, draw(rarely), draw(st.booleans()), draw(rarely), draw(rarely))


@seed(1)
@SETTINGS
@given(cases())
def test_a_pass_is_earned(case):
    if case.status != 0:
        return
    assert not case.skipped
    assert not case.cut_short
    assert any(runs[0].ran for runs in case.ours.values())
    for name, (now, *again) in case.ours.items():
        assert not now.doubt
        assert not (case.strict and now.faults)
        if case.theirs is None:
            assert now.ran or not case.profile
            assert now.excused or not now.faults
            continue
        theirs = case.theirs.get(name, [])
        if not now.ran:  # Lawful only for what this backend or version cannot run, and no profile demands.
            assert not case.profile
            assert not (theirs and theirs[0].ran)
            continue
        for run in (now, *again):
            assert all(any(each.broken[fault] >= n for each in theirs) for fault, n in run.broken.items())
    assert case.theirs is None or any(runs[0].ran and not runs[0].faults for runs in case.ours.values())


def test_the_cases_include_passes_with_violations():
    """Else the property would hold of a gate that never passes."""

    def excused(case):
        return case.theirs and case.status == 0 and any(runs[0].faults for runs in case.ours.values())

    assert find(cases(), excused, settings=settings(SETTINGS, derandomize=True, phases=["generate"]))
