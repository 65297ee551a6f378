# What `--backend existing` needs for the kueue suite. Abeyance checks these rules before it creates anything.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: abeyance
rules:
  # To find operators and their configuration, and to read their logs.
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps, pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  # Scenarios' own objects, and the watches that record them.
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [create]}
  - apiGroups: [""]
    resources: [namespaces, pods, limitranges]
    verbs: &all [get, list, watch, create, patch, delete]
  - {apiGroups: [batch], resources: [jobs], verbs: *all}
  - {apiGroups: [kueue.x-k8s.io], resources: ["*"], verbs: *all}
  # Optional. What may not be watched is not recorded, and what depends on it is left undecided.
  - {apiGroups: [""], resources: [nodes], verbs: [watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [watch]}
  # Optional. Without it, the scenarios that make a StatefulSet are not run.
  - {apiGroups: [apps], resources: [statefulsets], verbs: *all}
  # Optional. Events are shown beside a failure.
  - {apiGroups: [""], resources: [events], verbs: [list]}
