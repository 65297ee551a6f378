apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: fast}
spec:
  nodeLabels: {kubernetes.io/hostname: big-1}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata: {name: research}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: urgent}
value: 100
---
apiVersion: v1
kind: Node
metadata: {name: big-1}
status:
  capacity: {cpu: 8, pods: 20}
  allocatable: {cpu: 8, pods: 20}
