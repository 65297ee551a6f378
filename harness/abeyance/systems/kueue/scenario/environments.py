"""Optional features that do not get in each other's way, so that one start of Kueue serves them all."""

from abeyance.scenario.marks import environment
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.kueue.install.own import NAME_LABEL

_GATES = (
    *("ElasticJobsViaWorkloadSlices", "ElasticJobsViaWorkloadSlicesWithTAS", "TASMultiLayerTopology"),
    *("PriorityBoost", "AdmissionGatedBy"),
)
_SAMPLING = {"usageHalfLifeTime": "10s", "usageSamplingInterval": "1s", "resourceWeights": {"example.com/gold": 10}}
_RESOURCES = {
    "excludeResourcePrefixes": ["free.example.com/"],
    "transformations": [
        {"input": "example.com/large", "strategy": "Replace", "outputs": {"example.com/credits": "4"}},
        {"input": "example.com/small", "strategy": "Retain", "outputs": {"example.com/credits": "1"}},
    ],
}
_MANAGED = [
    {"key": NAME_LABEL, "operator": "NotIn", "values": ["kube-system", "kueue-system"]},
    {"key": "example.com/unmanaged", "operator": "DoesNotExist"},
]

#: Kueue with elastic jobs, layers of slices, priority boosts, admission gates, admission fair sharing and a short
#: retention of what it deactivates. Its rules for resources and namespaces bear only on names under example.com.
with_optional_features = environment(
    Kueue(
        featureGates=dict.fromkeys(_GATES, True),
        admissionFairSharing=_SAMPLING,
        resources=_RESOURCES,
        objectRetentionPolicies={"workloads": {"afterDeactivatedByKueue": "1s"}},
        managedJobsNamespaceSelector={"matchExpressions": _MANAGED},
    )
)
