apiVersion: v1
kind: Namespace
metadata:
  name: ranking
  labels:
    example.com/team: ranking
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: ranking
spec:
  cohortName: company
  namespaceSelector:
    matchLabels:
      example.com/team: ranking
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [cpu, nvidia.com/gpu]
      flavors:
        - name: general
          resources:
            - {name: cpu, nominalQuota: 64}
            - {name: nvidia.com/gpu, nominalQuota: 0}
        - name: l4
          resources:
            - {name: cpu, nominalQuota: 24}
            - {name: nvidia.com/gpu, nominalQuota: 2, borrowingLimit: 2}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: ranking
spec:
  clusterQueue: ranking
