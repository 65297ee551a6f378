apiVersion: v1
kind: Namespace
metadata: {name: tasks-system}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tasks.example.abeyance.dev}
spec:
  group: example.abeyance.dev
  scope: Namespaced
  names: {kind: Task, plural: tasks}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tasks-manager, namespace: tasks-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tasks-manager}
rules:
  - {apiGroups: [example.abeyance.dev], resources: [tasks], verbs: [list, patch]}
  - {apiGroups: [example.abeyance.dev], resources: [tasks/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, create, delete]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads, workloads/status], verbs: [list, create, patch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [resourceflavors, workloadpriorityclasses], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tasks-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tasks-manager}
subjects:
  - {kind: ServiceAccount, name: tasks-manager, namespace: tasks-system}
---
# Kueue's webhook reads the owner of each pod whose kind is an external framework. Without this, no such pod is created.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tasks-reader}
rules:
  - {apiGroups: [example.abeyance.dev], resources: [tasks], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tasks-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tasks-reader}
subjects:
  - {kind: ServiceAccount, name: kueue-controller-manager, namespace: kueue-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tasks-manager, namespace: tasks-system}
spec:
  selector:
    matchLabels: {app: tasks-manager}
  template:
    metadata:
      labels: {app: tasks-manager}
    spec:
      serviceAccountName: tasks-manager
      containers:
        - {name: manager, image: tasks.invalid/manager, command: [/manager.py]}
