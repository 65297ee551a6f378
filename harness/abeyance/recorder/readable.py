"""What stays readable in a stored object. A credential can stand under any name, so all other text is hidden."""

import re

#: Kinds, and fields with all that is in them, that hold only names, amounts and choices.
FIELDS = frozenset(
    """
    LimitRange Namespace Node PriorityClass RuntimeClass
    apiVersion apiGroups kind metadata name namespace uid image type status phase state lastState reason managedBy
    labels selector nodeSelector affinity tolerations topologySpreadConstraints schedulingGates
    resources resourceClaims overhead securityContext ports valueFrom envFrom downwardAPI emptyDir
    conditions qosClass completedIndexes failedIndexes uncountedTerminatedPods serviceAccount
    """.split()  # noqa: SIM905
)
#: The same, by the last word of a field's name.
FIELD_ENDINGS = re.compile(r"[a-z](Names?|Time|Timestamp|At|Policy|Strategy|Mode|Path)$")
#: Whole domains, or single keys.
ANNOTATIONS = frozenset({"abeyance.dev/", "batch.kubernetes.io/", "scheduler.alpha.kubernetes.io/node-selector"})

#: Hidden whole, whatever they are in.
OPAQUE = frozenset(
    {"command", "args", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe", "data", "stringData"}
)
#: Within a readable kind or field, these begin again as someone's own text.
FOREIGN = frozenset({"template", "env", "parameters"})
#: Programs' prose. It stays, less each hidden value that it repeats.
PROSE = frozenset({"message"})
#: Values that tell nothing.
EMPTY = frozenset({"", "0", "1", "true", "false", "True", "False", "nil", "{}"})

#: Bulk that nothing reads. The second holds a whole copy of the object as one string.
DROPPED = frozenset({"managedFields", "kubectl.kubernetes.io/last-applied-configuration"})
#: The rest of a Node's status tells of the machine and its other tenants.
NODE_STATUS = frozenset({"capacity", "allocatable", "conditions"})
