# Each names something that comes later.
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: training, namespace: speech}
spec: {clusterQueue: speech}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohortName: research
  namespaceSelector:
    matchLabels: {group: speech}
  resourceGroups:
    - coveredResources: [cpu]
      flavors:
        - name: fast
          resources: [{name: cpu, nominalQuota: 1}]
---
apiVersion: v1
kind: Namespace
metadata:
  name: speech
  labels: {group: speech}
