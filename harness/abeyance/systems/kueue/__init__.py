"""Kueue."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from abeyance.environments import Environment
from abeyance.environments.extension import register
from abeyance.environments.system import Errand, Inspection, System
from abeyance.history import Change, Header, Record, World
from abeyance.kube import Kube
from abeyance.paths import KNOWN_DEFECTS
from abeyance.systems.kueue import page
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.kueue.invariants import (
    admission,
    assignments,
    capacity,
    cohort_order,
    eligibility,
    flavor_order,
    lifecycle,
    order,
    pods,
    preemption,
    priority,
    progress,
    replacement,
    suspension,
    usage,
    victim_choice,
)
from abeyance.systems.kueue.invariants.features import elastic, placement, provisioning, usage_order
from abeyance.systems.kueue.invariants.promises import deletion, fit, loops, release, starting, status, stopping
from abeyance.systems.kueue.invariants.stranded import still_waiting
from abeyance.systems.kueue.kinds.batch_job import BatchJob
from abeyance.systems.kueue.kinds.plain_pod import PlainPod
from abeyance.systems.kueue.references import REFERENCES

register(Kueue, BatchJob, PlainPod)
register(suspension.SuspendedStartsNoPod, suspension.UnsuspendedOnlyAfterAdmission)
register(capacity.ReservationWithinQuota, capacity.CohortWithinPool)
register(admission.AdmittedMeansReservedAndChecked, admission.StoppedQueueAdmitsNothing)
register(preemption.PreemptionFollowsPolicy, order.StrictFifoOrder)
register(lifecycle.OneWorkloadPerJob, usage.UsageEqualsRequests)
register(pods.PodsFitReservation, pods.PodsCarryFlavor, lifecycle.FinishedStaysFinished)
register(progress.WhatFitsIsAdmitted, assignments.FlavorSuitsPods, assignments.TopologyAssignmentFits)
register(victim_choice.NoNeedlessVictim, victim_choice.VictimsInOrder, victim_choice.PreemptionEnds)
register(cohort_order.CohortOrder, eligibility.IdleWorkloadGetsNoQuota)
register(cohort_order.QueueOrder, flavor_order.FlavorsInOrder, priority.PriorityComesFromClass)
register(replacement.SoundNodeIsKept, replacement.BoundPodKeepsItsPlace)
register(starting.QueuedJobGetsWorkload, starting.AdmittedWorkStarts)
register(stopping.EvictedWorkStops, stopping.StoppedJobIsRestored)
register(release.QuotaComesBack, release.QuotaKeptWhileNeeded, fit.RequestsFitReservation)
register(status.QueueStatusEqualsWorkloads, deletion.DeletedObjectsGo, loops.NoWriteLoop)
register(elastic.ElasticPodsFitSlice, elastic.SliceKeepsItsFlavor, elastic.ReplacedSliceFinishes)
register(placement.PodsFollowAssignment, usage_order.LighterUserGoesFirst)
register(provisioning.ReadyMeansProvisioned, provisioning.ProvisioningMovesOn)


@register
class KueueSystem(System):
    name = "kueue"
    environment = Environment((Kueue(),))
    by_default = True
    fixtures = f"{__name__}.fixtures"
    exploring = f"{__name__}.exploring"
    known_defects = KNOWN_DEFECTS / "kueue.yaml"
    witnesses = "kueue"
    references = REFERENCES

    @classmethod
    def witness(cls, errand: Errand) -> Iterator[Callable[[], object]]:
        from abeyance.systems.kueue.scenario.rest import turned_down  # `check` needs none of what scenarios do.

        return turned_down(errand)

    @classmethod
    def stranded(cls, header: Header, world: World) -> Iterable[tuple[Change, str]]:
        return still_waiting(header, world)

    @classmethod
    def inspect_cluster(cls, kube: Kube) -> Inspection:
        from abeyance.systems.kueue.doctor import examine

        return examine(kube)

    @classmethod
    def holds_dump(cls, path: Path, *, surely: bool) -> bool:
        from abeyance.systems.kueue.saved.reading import holds_queues

        return holds_queues(path, surely=surely)

    @classmethod
    def inspect_dump(cls, paths: Sequence[Path]) -> Inspection:
        from abeyance.systems.kueue.incident.account import account
        from abeyance.systems.kueue.saved import read

        return account(read(*paths))

    @classmethod
    def lane_state(cls, change: Change) -> str | None:
        return page.workload_state(change.object) if change.kind == "Workload" else None

    @classmethod
    def queues(cls, records: Sequence[Record]) -> list[dict[str, Any]]:
        return page.queue_view(records)
