"""The settings and fields that the model understands. Any other could bear on admission, and leaves it undecided."""

from collections.abc import Iterable

from abeyance.history import Change, Obj, dig
from abeyance.systems.kueue.invariants.model.answer import Undecided


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SETTINGS = _words("""
    apiVersion kind namespace webhook leaderElection metrics health pprofBindAddress controller tls clientConnection
    manageJobsWithoutQueueName managedJobsNamespaceSelector internalCertManagement integrations multiKueue
    objectRetentionPolicies visibilityServer featureGates waitForPodsReady fairSharing admissionFairSharing resources
""")
#: Gates that the model takes to be on, as they are by default.
_GATES_ON = _words("""
    FlavorFungibility PrioritySortingWithinCohort TopologyAwareScheduling ReclaimablePods LendingLimit
    HierarchicalCohorts FairSharingPreemptWithinNominal FairSharingPrioritizeNonBorrowing
    TASRecomputeAssignmentWithinSchedulingCycle
""")
#: Gates that it takes to be off.
_GATES_OFF = _words("""
    SchedulerLongRequeueInterval SchedulerTimestampPreemptionBuffer TASBalancedPlacement DRAExtendedResources
    ConcurrentAdmission
""")
#: Gates that change no answer, or only that of a Workload which is marked for them.
_GATES_EITHER = _words("""
    VisibilityOnDemand LocalQueueMetrics LocalQueueDefaulting CustomMetricLabels TLSOptions ObjectRetentionPolicies
    AdmissionFairSharing AdmissionGatedBy PriorityBoost DynamicResourceAllocation ElasticJobsViaWorkloadSlices
    ElasticJobsViaWorkloadSlicesWithTAS ManagedJobsNamespaceSelectorAlwaysRespected WorkloadRequestUseMergePatch
    SanitizePodSets PropagateBatchJobLabelsToWorkload FailureRecoveryPolicy SkipFinalizersForPodsSuspendedByParent
    RemoveFinalizersWithStrictPatch AssignQueueLabelsForPods SparkApplicationIntegration ShortWorkloadNames
    FastQuotaReleaseInPodIntegration RejectUpdatesToCQWithInvalidOnFlavors FinishOrphanedWorkloads
    WorkloadIdentifierAnnotations CleanupProvisioningRequestsOnEviction DeferRayServiceFinalizationForRedisCleanup
    SchedulingEquivalenceHashing VectorizedResourceRequests SkipReassignmentForPodOwnedWorkloads TASProfileMixed
    TASFailedNodeReplacement TASFailedNodeReplacementFailFast TASReplaceNodeOnPodTermination TASReplaceNodeOnNodeTaints
    TASReplaceNodeDueToNotReadyOverFixedTime TASMultiLayerTopology TASHandleOverlappingFlavors TASCacheNodeMatchResults
    TASCachingRemainingResources MultiKueue MultiKueueBatchJobWithManagedBy MultiKueueAdaptersForCustomJobs
    MultiKueueAllowInsecureKubeconfigs MultiKueueClusterProfile MultiKueueWaitForWorkloadAdmitted
    MultiKueueRedoAdmissionOnEvictionInWorker MultiKueueOrchestratedPreemption PartialAdmission
""")
_SPECS = {
    "Workload": _words("podSets queueName priorityClassRef priority active maximumExecutionTimeSeconds"),
    "LocalQueue": _words("clusterQueue stopPolicy fairSharing"),
    "ClusterQueue": _words("""
        resourceGroups cohortName queueingStrategy namespaceSelector flavorFungibility preemption
        admissionChecksStrategy stopPolicy fairSharing admissionScope
    """),
    "Cohort": _words("parentName resourceGroups fairSharing"),
    "ResourceFlavor": _words("nodeLabels nodeTaints tolerations topologyName"),
    "Topology": _words("levels"),
}
_PARTS = {
    "preemption": _words("withinClusterQueue reclaimWithinCohort borrowWithinCohort"),
    "flavorFungibility": _words("whenCanBorrow whenCanPreempt preference"),
}
_POD_SET = _words("name template count minCount topologyRequest")
_TOPOLOGY_REQUEST = _words("required preferred unconstrained podIndexLabel subGroupIndexLabel subGroupCount")
_CONDITIONS = _words("QuotaReserved Admitted Evicted Preempted Requeued PodsReady Finished")
_PREFIX = "kueue.x-k8s.io/"
_MARKS = _words("""
    job-uid job-owner-gvk job-owner-name is-group-workload component-workload-index multikueue-origin queue-name
    priority-class pod-group-name prebuilt-workload-name max-exec-time-seconds
""")


def check_settings(config: Obj) -> None:
    """Raises Undecided."""
    if not config:
        raise Undecided("Kueue's configuration is not known")
    _only(config, _SETTINGS, "the setting ")
    _only(config.get("resources") or {}, _words("excludeResourcePrefixes transformations"), "the setting resources.")
    for rule in dig(config, "resources", "transformations", default=()):
        _only(rule, _words("input strategy outputs"), "the setting resources.transformations.")
    for gate, on in dig(config, "featureGates", default={}).items():
        if gate not in _GATES_EITHER and gate not in (_GATES_ON if on else _GATES_OFF):
            raise Undecided(f"the model lacks the feature gate {gate}={str(on).lower()}")


def check_fields(subject: Change) -> None:
    """Raises Undecided."""
    spec = subject.object.get("spec") or {}
    _only(spec, _SPECS[subject.kind], f"the {subject.kind} field ")
    for part, fields in _PARTS.items():
        _only(spec.get(part) or {}, fields, f"the {subject.kind} field {part}.")
    if subject.kind != "Workload":
        return
    for pod_set in spec["podSets"]:
        _only(pod_set, _POD_SET, "the pod set field ")
        _only(pod_set.get("topologyRequest") or {}, _TOPOLOGY_REQUEST, "the topology request field ")
    conditions = dig(subject.object, "status", "conditions", default=())
    _only((each["type"] for each in conditions if each["status"] == "True"), _CONDITIONS, "the condition ")
    keys = (key for part in ("labels", "annotations") for key in subject.object["metadata"].get(part) or ())
    _only((key.removeprefix(_PREFIX) for key in keys if key.startswith(_PREFIX)), _MARKS, _PREFIX)


def _only(names: Iterable[str], known: frozenset[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise Undecided(f"the model lacks {what}{name}")
