apiVersion: v1
kind: List
items:
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
    metadata:
      name: search
      uid: 0b0e7c1e-0000-4000-8000-000000000001
      resourceVersion: "4711"
      finalizers: [kueue.x-k8s.io/resource-in-use]
    spec:
      cohort: research
      namespaceSelector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [search]}]
      resourceGroups:
        - coveredResources: [cpu]
          flavors:
            - name: fast
              resources: [{name: cpu, nominalQuota: 1}]
    status: {pendingWorkloads: 3}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: training, namespace: search}
    spec: {clusterQueue: search}
