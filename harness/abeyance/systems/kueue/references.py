"""Where Kueue's objects, and the jobs that it queues, name cluster-wide objects. Both API versions are here."""

from abeyance.environments.references import Reference

_QUEUE, _QUOTAS, _WORKLOAD = ("ClusterQueue",), ("ClusterQueue", "Cohort"), ("Workload",)

REFERENCES = (
    Reference("ResourceFlavor", "resourceGroups.flavors.name", _QUOTAS),
    Reference("ResourceFlavor", "admissionChecks.onFlavors", _QUEUE),
    Reference("Cohort", "spec.cohortName", _QUEUE, implicit=True),
    Reference("Cohort", "spec.cohort", _QUEUE, implicit=True),
    Reference("Cohort", "spec.parentName", ("Cohort",), implicit=True),
    Reference("ClusterQueue", "spec.clusterQueue", ("LocalQueue",)),
    Reference("Topology", "spec.topologyName", ("ResourceFlavor",)),
    Reference("AdmissionCheck", "spec.admissionChecks", _QUEUE),
    Reference("AdmissionCheck", "admissionChecks.name", _QUEUE + _WORKLOAD),
    # Its kind is whatever the check's controller reads.
    Reference("", "spec.parameters.name", ("AdmissionCheck",), implicit=True),
    Reference("WorkloadPriorityClass", "labels.kueue.x-k8s.io/priority-class"),
    Reference("WorkloadPriorityClass", "spec.priorityClassRef.name", _WORKLOAD, implicit=True),
    # A scenario's nodes have this label, whose value is the name of its first namespace.
    Reference("Namespace", "nodeLabels.abeyance.dev/scenario", ("ResourceFlavor",)),
    Reference("MultiKueueCluster", "spec.clusters", ("MultiKueueConfig",)),
)
