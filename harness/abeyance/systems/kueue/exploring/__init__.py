"""Programs for Kueue: a plot or two, played with a few features, and then a few moves at random."""

from collections.abc import Callable, Mapping

from abeyance.environments.extension import register
from abeyance.explore.program import Draw, Generator, Program, Setup, part, step
from abeyance.systems.kueue.exploring import needs
from abeyance.systems.kueue.exploring.kinds import SHARED, buildable, features_of, operators, plain
from abeyance.systems.kueue.exploring.moves import MOVES, stir
from abeyance.systems.kueue.exploring.plots import cohorts, contention, features, flavors, lives, topology, waiting
from abeyance.systems.kueue.exploring.site import SHAPES, Site
from abeyance.systems.kueue.exploring.sketch import KNOWN, Plot
from abeyance.systems.kueue.exploring.verbs import Answer, LoseNode, Provision
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.kueue.install.provisioning import ProvisioningKueue

_Plots = dict[Callable[[Site], Plot], int]

_FAIR = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}
#: All that is off by default and does not stand in the way of the rest.
_OPTIONAL = {
    "featureGates": {
        "ElasticJobsViaWorkloadSlices": True,
        "ElasticJobsViaWorkloadSlicesWithTAS": True,
        "TASFailedNodeReplacementFailFast": False,
        "TASReplaceNodeOnPodTermination": False,
    },
    "objectRetentionPolicies": {"workloads": {"afterFinished": "1s"}},
    "waitForPodsReady": {
        "timeout": f"{lives.READY_TIMEOUT}s",
        "recoveryTimeout": f"{lives.READY_TIMEOUT}s",
        "blockAdmission": False,
        "requeuingStrategy": {"backoffBaseSeconds": 1, "backoffLimitCount": 1},
    },
    "resources": needs.RESOURCES,
}
#: With `ProvisioningKueue`. No retention, so a job's earlier slices stay.
_AUTOSCALED = {
    "featureGates": {"ElasticJobsViaWorkloadSlices": True, "TASMultiLayerTopology": True},
    "admissionFairSharing": features.SAMPLING,
}


def _wake_ups(site: Site) -> Plot:
    cases = (*waiting.CASES, *[cohorts.widening] * 6, cohorts.release, cohorts.release)
    site.play(*(each(site) for each in site.some(cases, 3, 4)))
    yield 0


def _narrowings(site: Site) -> Plot:
    site.play(cohorts.narrowing(site), cohorts.narrowing(site))
    yield 0


_ON_NODES: _Plots = {
    topology.filling: 5,
    topology.unusable_node: 4,
    topology.failing_node: 2,
    topology.squatter: 1,
    topology.crowded_sets: 1,
    topology.teams: 2,
}
_MAKE_NODES = {*_ON_NODES, topology.layers}
_PREEMPTION: _Plots = {contention.in_queue: 6, contention.reclaim: 5, contention.across_queues: 1}
#: Each plot's weight, by setup.
_PLOTS: dict[str, _Plots] = {
    "shipped": {
        **_ON_NODES,
        **_PREEMPTION,
        _wake_ups: 12,
        _narrowings: 2,
        cohorts.limits: 4,
        waiting.limit_range_yields: 1,
        contention.by_age: 1,
        contention.while_borrowing: 2,
        contention.in_line: 3,
        flavors.matching: 4,
        flavors.second_home: 2,
        flavors.fungibility: 3,
        flavors.flavor_yields: 1,
        flavors.pod_sets: 2,
        lives.completions: 3,
        lives.partial: 2,
        lives.pod_group: 4,
        lives.checked: 3,
    },
    "fair": {**_PREEMPTION, contention.shares: 5, cohorts.limits: 2, flavors.fungibility: 1, _wake_ups: 1},
    "optional": {lives.elastic: 4, lives.unready: 2, topology.failing_node: 4, topology.filling: 2, cohorts.limits: 1},
    "autoscaled": {features.provisioned: 4, features.turns: 3, features.crowded_growth: 3, topology.layers: 2},
}
#: For other kinds of job.
_ANY_KIND: _Plots = {contention.in_queue: 2, waiting.holder_ends: 2, flavors.second_home: 2, waiting.stop_ends: 1}

_TRAITS = ("memory", "two-resources", "resource-groups", "pods-quota", "flavor-labels", "strict-fifo", "pod-priority")
#: Those that plots bring with them.
_OF_PLOTS = """
    cohorts cohort-tree borrowing-limit lending-limit edit-cohort late-object namespace-selector change-queue order
    preempt-in-queue reclaim preempt-while-borrowing fair-sharing weights flavors fungibility taints node-selector
    node-affinity edit-flavor pod-sets topology slices cordon node-comes node-goes node-labels node-grows unqueued-pod
    partial-admission checks pods-ready elastic finish fail delete pod-set-groups slice-layers provisioning usage-order
"""


class _Features:
    """Asked late, since an extension's kinds are among them."""

    def __get__(self, generator: Generator | None, _: object) -> tuple[str, ...]:
        choice = generator.job_kinds if generator else None
        kinds = features_of([each for kinds in buildable(choice).values() for each in kinds])
        return (*_OF_PLOTS.split(), *_TRAITS, *SHAPES, *needs.WAYS, *MOVES, *kinds)


class KueuePrograms(Generator):
    name = "kueue"
    features = _Features()
    restarts = ("kueue",)

    def setups(self) -> Mapping[str, Setup]:
        setups = {
            "shipped": Setup([part(Kueue)], weight=14),
            "fair": Setup([part(Kueue, fairSharing=_FAIR)], weight=2),
            "optional": Setup([part(Kueue, **_OPTIONAL)], weight=3),
            "autoscaled": Setup([part(ProvisioningKueue, **_AUTOSCALED)], weight=3),
        }
        if not plain(self.job_kinds):
            setups.clear()
        for name, kinds in buildable(self.job_kinds).items():
            external = [each.framework for each in kinds if each.external]
            kueue = part(Kueue, **({"integrations": {"externalFrameworks": external}} if external else {}))
            setups[name] = Setup([*operators(kinds), kueue], weight=1 if name == SHARED and not self.job_kinds else 10)
        return setups

    def generate(self, draw: Draw) -> Program:
        kinds = buildable(self.job_kinds).get(draw.setup, [])
        site = Site(draw, _options(draw), [each for each in kinds if each.framework])
        if draw.setup == "fair":
            site.uses("fair-sharing")
            # A queue with none can crash Kueue before v0.18, and that would end the programs beside this one.
            site.always_in_cohort = not draw.alone
        if kinds and not site.kinds:
            site.play(lives.unqueued(site, kinds[0]))
        else:
            plots = _PLOTS.get(draw.setup, _ANY_KIND)
            plots = {plot: weight for plot, weight in plots.items() if draw.fake_nodes or plot not in _MAKE_NODES}
            site.play(draw.random.choices(list(plots), list(plots.values()))[0](site))
            stir(site, site.between(2, 4) if draw.alone else site.between(0, 3))
        if any(each.args[0]["kind"] in ("LimitRange", "RuntimeClass") for each in site.world if each.verb == "create"):
            site.steps.insert(0, step("sleep", KNOWN))
        elif site.steps[0].verb != "sleep" and site.chance(0.8):
            site.steps.insert(0, step("rest"))
        return site.program(self.setups()[draw.setup])

    def timed(self, program: Program) -> bool:
        timers = {"waitForPodsReady", "admissionFairSharing"}
        return any(timers & each.options.keys() for each in program.setup.parts)


def _options(draw: Draw) -> list[str]:
    """A few of each sort, or none: features that are always there would hide each other's bugs."""
    ways, traits = [each for each in needs.WAYS if each != "transformed"], list(_TRAITS)
    if draw.setup == "optional":  # Memory is not charged there.
        ways, traits = [*ways, "transformed", "transformed"], traits[3:]
    moves = [each for each in MOVES if each != "restart"]
    sorts = ((ways, [0, 1, 1, 1]), (SHAPES, [0, 0, 1, 1, 2]), (traits, [0, 1, 1, 2]), (moves, [1, 2, 3]))
    options = [each for sort, counts in sorts for each in draw.random.sample(sort, draw.random.choice(counts))]
    if "resource-groups" in options:
        options.append("two-resources")
    if draw.setup == "fair" and draw.random.random() < 0.5:
        options.append("weights")
    return [*options, *(["restart"] if draw.alone else [])]


register(KueuePrograms, Answer, LoseNode, Provision)
