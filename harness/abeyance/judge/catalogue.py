"""Every invariant, in the order in which reports list them."""

from abeyance.judge.invariant import Invariant
from abeyance.systems.kfp.invariants import executors, run_state, tasks
from abeyance.systems.kueue.invariants import admission, capacity, lifecycle, order, pods, preemption, suspension, usage
from abeyance.systems.multikueue.invariants import cleanup, placement, status
from abeyance.systems.trustyai import invariants as evaluations

INVARIANTS: list[type[Invariant]] = [
    suspension.SuspendedStartsNoPod,
    suspension.UnsuspendedOnlyAfterAdmission,
    capacity.ReservationWithinQuota,
    capacity.CohortWithinPool,
    admission.AdmittedMeansReservedAndChecked,
    admission.StoppedQueueAdmitsNothing,
    preemption.PreemptionFollowsPolicy,
    order.StrictFifoOrder,
    lifecycle.OneWorkloadPerJob,
    usage.UsageEqualsRequests,
    pods.PodsFitReservation,
    pods.PodsCarryFlavor,
    lifecycle.FinishedStaysFinished,
    evaluations.StateAgreesWithPod,
    evaluations.CompleteStaysComplete,
    status.StatusWhileSuspended,
    placement.OneWorkerAtATime,
    placement.NoPodOnManager,
    placement.DispatchAfterReservation,
    status.FinalStatusEqualsWorkers,
    cleanup.RemoteCopiesRemoved,
    cleanup.ForeignObjectsLeftAlone,
    tasks.SucceededMeansRan,
    tasks.CachingOffMeansRuns,
    executors.ResourcesAsAsked,
    executors.RunsWithItsAccelerator,
    tasks.TasksStartInOrder,
    run_state.RunStateAgrees,
]

#: The invariants and job kinds that an extension has added, by names such as "job kind Task". A history's header lists
#: them, so that it is not passed by someone who lacks them.
REGISTERED: dict[str, type] = {}
