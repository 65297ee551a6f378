# Every feature that makes a queue hard to ask, and no mistake.
apiVersion: v1
kind: List
items:
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: reserved}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: spot}, spec: {nodeLabels: {pool: spot}}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
    metadata: {name: racked}
    spec:
      nodeLabels: {pool: gpu}
      nodeTaints: [{key: gpu, value: "true", effect: NoSchedule}]
      topologyName: racks
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Topology
    metadata: {name: racks}
    spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: AdmissionCheck
    metadata: {name: budget}
    spec: {controllerName: example.com/budget}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Cohort
    metadata: {name: company}
    spec:
      resourceGroups:
        - {coveredResources: [cpu], flavors: [{name: reserved, resources: [{name: cpu, nominalQuota: 2}]}]}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Cohort
    metadata: {name: research}
    spec:
      parentName: company
      resourceGroups:
        - coveredResources: [cpu]
          flavors: [{name: reserved, resources: [{name: cpu, nominalQuota: 0, borrowingLimit: 3}]}]
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: physics}
    spec:
      cohortName: research
      namespaceSelector: {}
      queueingStrategy: StrictFIFO
      preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
      resourceGroups:
        - coveredResources: [cpu]
          flavors:
            - {name: reserved, resources: [{name: cpu, nominalQuota: 4}]}
            - {name: spot, resources: [{name: cpu, nominalQuota: 1500m, borrowingLimit: 500m}]}
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
    metadata: {name: serving}
    spec:
      cohort: company
      namespaceSelector: {}
      admissionChecks: [budget]
      preemption: {reclaimWithinCohort: LowerPriority}
      resourceGroups:
        - coveredResources: [cpu]
          flavors:
            - {name: reserved, resources: [{name: cpu, nominalQuota: 8, lendingLimit: 2}]}
            - {name: spot, resources: [{name: cpu, nominalQuota: 6}]}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: retired}
    spec:
      cohortName: company
      namespaceSelector: {}
      stopPolicy: Hold
      resourceGroups:
        - {coveredResources: [cpu], flavors: [{name: reserved, resources: [{name: cpu, nominalQuota: 1}]}]}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: training}
    spec:
      namespaceSelector: {}
      resourceGroups:
        - coveredResources: [example.com/gpu, pods]
          flavors:
            - {name: racked, resources: [{name: example.com/gpu, nominalQuota: 16}, {name: pods, nominalQuota: 5}]}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: counted}
    spec:
      namespaceSelector: {}
      resourceGroups:
        - coveredResources: [cpu, pods]
          flavors: [{name: spot, resources: [{name: cpu, nominalQuota: 1}, {name: pods, nominalQuota: 3}]}]
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: counted}, spec: {clusterQueue: counted}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: a, namespace: physics}, spec: {clusterQueue: physics}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: b, namespace: physics}, spec: {clusterQueue: physics}}
  - {apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue, metadata: {name: serving}, spec: {clusterQueue: serving}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: retired}, spec: {clusterQueue: retired}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: training}, spec: {clusterQueue: training}}
  - apiVersion: v1
    kind: Node
    metadata: {name: spot-1, labels: {pool: spot}}
    spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}
    status: {allocatable: {cpu: "32", pods: "10"}}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-1, labels: {pool: gpu, rack: one, kubernetes.io/hostname: gpu-1}}
    spec: {taints: [{key: gpu, value: "true", effect: NoSchedule}]}
    status: {allocatable: {cpu: "8", example.com/gpu: "4", pods: "10"}}
