"""Results to compare and to render, made by the code that makes a run's."""

from abeyance.history import ClusterInfo, ComponentInfo, Header, Violation
from abeyance.judge import Judgement, known_defects
from abeyance.reporting import Result

DEFECTS = {each.id: each for each in known_defects()}


def violation(check="never", claim="Job job-1 has a pod", summary="it came about"):
    return Violation(1.0, check, claim, summary)


def result(
    *violations, name="test_a", defect=None, doubt="", not_run="", claims=0, version="v0.17.8", kubernetes="v1.34.3"
):
    """With `defect`, that known defect excuses the violations."""
    judgement = Judgement(doubts=[doubt] if doubt else [], not_run=not_run, claims=claims)
    if defect:
        judgement.excused = [(DEFECTS[defect], each) for each in violations]
    else:
        judgement.violations = list(violations)
    kueue = ComponentInfo(version, f"sigs.k8s.io/kueue {version}", f"digest of {version}")
    clusters = {"main": ClusterInfo(kubernetes=kubernetes, components={"kueue": kueue})}
    header = Header(f"suites/kueue/test_x.py::{name}", clusters)
    return Result.of(judgement, header, suite="kueue", profile="core", history="")
