apiVersion: v1
kind: Namespace
metadata:
  name: speech
  labels:
    example.com/team: speech
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: speech
spec:
  cohortName: company
  namespaceSelector:
    matchLabels:
      example.com/team: speech
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [cpu, nvidia.com/gpu]
      flavors:
        - name: general
          resources:
            - {name: cpu, nominalQuota: 32}
            - {name: nvidia.com/gpu, nominalQuota: 0}
        - name: l4
          resources:
            - {name: cpu, nominalQuota: 24}
            - {name: nvidia.com/gpu, nominalQuota: 6}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: speech
spec:
  clusterQueue: speech
