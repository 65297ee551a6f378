"""Generated programs, as they were printed by
abeyance explore kueue --seed 7 --only 21,34,38,50 --show
"""

from abeyance import extended, gate

pytestmark = [extended, gate]


def test_preemption_in_a_cohort_that_the_queue_then_leaves(play):
    """The invariants hold throughout program 21 of seed 7."""
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ResourceFlavor
        metadata: {name: flavor-1}
        spec: {}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: queue-1}
        spec:
          resourceGroups:
          - coveredResources: [cpu]
            flavors:
            - name: flavor-1
              resources:
              - {name: cpu, nominalQuota: 500m}
          namespaceSelector: {}
          preemption: {withinClusterQueue: LowerPriority}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: queue-1}
        spec: {clusterQueue: queue-1}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: WorkloadPriorityClass
        metadata: {name: priority-minus-1}
        value: -1
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: WorkloadPriorityClass
        metadata: {name: priority-1}
        value: 1
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: WorkloadPriorityClass
        metadata: {name: priority-2}
        value: 2
    """)

    play.rest()
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-1
          labels: {kueue.x-k8s.io/priority-class: priority-minus-1, kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 100m}
    """)
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-2
          labels: {kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 100m}
    """)
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-3
          labels: {kueue.x-k8s.io/priority-class: priority-1, kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 300m}
    """)
    play.rest()
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-4
          labels: {kueue.x-k8s.io/priority-class: priority-2, kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 300m}
    """)
    play.rest()
    play.delete("Job/job-4")
    play.rest()
    play.patch(
        "ClusterQueue/queue-1",
        {
            "spec": {
                "cohortName": None,
                "resourceGroups": [
                    {
                        "coveredResources": ["cpu"],
                        "flavors": [{"name": "flavor-1", "resources": [{"name": "cpu", "nominalQuota": "600m"}]}],
                    }
                ],
            }
        },
    )
    play.rest()


def test_partial_admission_across_a_deactivation(play):
    """The invariants hold throughout program 34 of seed 7."""
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ResourceFlavor
        metadata: {name: flavor-1}
        spec: {}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: queue-1}
        spec:
          resourceGroups:
          - coveredResources: [memory, cpu]
            flavors:
            - name: flavor-1
              resources:
              - {name: memory, nominalQuota: 100Mi}
              - {name: cpu, nominalQuota: 10000m}
          namespaceSelector: {}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: queue-1}
        spec: {clusterQueue: queue-1}
    """)

    play.rest()
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-1
          labels: {kueue.x-k8s.io/queue-name: queue-1}
          annotations: {kueue.x-k8s.io/job-min-parallelism: '1'}
        spec:
          parallelism: 3
          completions: 3
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 10m}
                  limits: {memory: 100Mi}
    """)
    play.rest()
    play.patch("Job/job-1", {"spec": {"active": False}}, workload=True)
    play.patch(
        "ClusterQueue/queue-1",
        {
            "spec": {
                "cohortName": None,
                "resourceGroups": [
                    {
                        "coveredResources": ["memory", "cpu"],
                        "flavors": [
                            {
                                "name": "flavor-1",
                                "resources": [
                                    {"name": "memory", "nominalQuota": "200Mi"},
                                    {"name": "cpu", "nominalQuota": "10000m"},
                                ],
                            }
                        ],
                    }
                ],
            }
        },
    )
    play.rest()
    play.patch("Job/job-1", {"spec": {"active": True}}, workload=True)
    play.rest()
    play.finish("Job/job-1", pods=1)
    play.rest()


def test_pod_sets_on_nodes_with_few_pod_slots(play):
    """The invariants hold throughout program 38 of seed 7."""
    play.create("""
        apiVersion: v1
        kind: Node
        metadata:
          name: node-1
          labels: {kubernetes.io/hostname: node-1, kubernetes.io/os: linux, abeyance.dev/scenario: default,
              abeyance.dev/pool: racked, abeyance.dev/block: one, abeyance.dev/rack: a}
        spec: {}
        status:
          capacity: {cpu: 400m, memory: 64Gi, ephemeral-storage: 1Ti, pods: '1'}
          allocatable: {cpu: 400m, memory: 64Gi, ephemeral-storage: 1Ti, pods: '1'}
    """)
    play.create("""
        apiVersion: v1
        kind: Node
        metadata:
          name: node-2
          labels: {kubernetes.io/hostname: node-2, kubernetes.io/os: linux, abeyance.dev/scenario: default,
              abeyance.dev/pool: racked, abeyance.dev/block: one, abeyance.dev/rack: a}
        spec: {}
        status:
          capacity: {cpu: 400m, memory: 64Gi, ephemeral-storage: 1Ti, pods: '1'}
          allocatable: {cpu: 400m, memory: 64Gi, ephemeral-storage: 1Ti, pods: '1'}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: Topology
        metadata: {name: topology-1}
        spec:
          levels:
          - {nodeLabel: abeyance.dev/block}
          - {nodeLabel: abeyance.dev/rack}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ResourceFlavor
        metadata: {name: flavor-1}
        spec:
          nodeLabels: {abeyance.dev/scenario: default, abeyance.dev/pool: racked}
          topologyName: topology-1
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: queue-1}
        spec:
          resourceGroups:
          - coveredResources: [cpu]
            flavors:
            - name: flavor-1
              resources:
              - {name: cpu, nominalQuota: 2000m}
          namespaceSelector: {}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: queue-1}
        spec: {clusterQueue: queue-1}
    """)

    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: Workload
        metadata: {name: workload-1}
        spec:
          queueName: queue-1
          podSets:
          - name: set-1
            count: 1
            template:
              metadata: {}
              spec:
                containers:
                - name: main
                  resources:
                    requests: {cpu: 100m}
            topologyRequest: {preferred: abeyance.dev/rack}
          - name: set-2
            count: 2
            template:
              metadata: {}
              spec:
                containers:
                - name: main
                  resources:
                    requests: {cpu: 100m}
            topologyRequest: {preferred: abeyance.dev/rack}
    """)
    play.rest()
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: Workload
        metadata: {name: workload-2}
        spec:
          queueName: queue-1
          podSets:
          - name: set-1
            count: 1
            template:
              metadata: {}
              spec:
                containers:
                - name: main
                  resources:
                    requests: {cpu: 100m}
            topologyRequest: {preferred: abeyance.dev/rack}
          - name: set-2
            count: 0
            template:
              metadata: {}
              spec:
                containers:
                - name: main
                  resources:
                    requests: {cpu: 100m}
            topologyRequest: {preferred: abeyance.dev/rack}
    """)
    play.rest()
    play.delete("Workload/workload-1")
    play.rest()


def test_completions_and_pod_priorities_in_one_queue(cluster, play):
    """The invariants hold throughout program 50 of seed 7."""
    cluster.needs_to_create("priorityclasses.scheduling.k8s.io")
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ResourceFlavor
        metadata: {name: flavor-1}
        spec: {}
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: queue-1}
        spec:
          resourceGroups:
          - coveredResources: [cpu]
            flavors:
            - name: flavor-1
              resources:
              - {name: cpu, nominalQuota: 200m}
          namespaceSelector: {}
          queueingStrategy: BestEffortFIFO
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: queue-1}
        spec: {clusterQueue: queue-1}
    """)
    play.create("""
        apiVersion: scheduling.k8s.io/v1
        kind: PriorityClass
        metadata: {name: pod-priority-1}
        value: 1
        preemptionPolicy: Never
    """)
    play.create("""
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: WorkloadPriorityClass
        metadata: {name: priority-3}
        value: 3
    """)

    play.rest()
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-1
          labels: {kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 2
          completions: 4
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 20m}
              initContainers:
              - name: init
                resources:
                  requests: {cpu: 50m}
                image: registry.k8s.io/e2e-test-images/busybox:1.36.1-1
                command: ['true']
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop: [ALL]
                volumeMounts:
                - {name: pod, mountPath: /pod}
    """)
    play.rest()
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-2
          labels: {kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 2
          completions: 4
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 100m}
              priorityClassName: pod-priority-1
    """)
    play.rest()
    play.sleep(1.2)
    play.create("""
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: job-3
          labels: {kueue.x-k8s.io/queue-name: queue-1}
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata: {}
            spec:
              containers:
              - name: main
                resources:
                  requests: {cpu: 100m}
              initContainers:
              - name: init
                resources:
                  requests: {cpu: 20m}
                image: registry.k8s.io/e2e-test-images/busybox:1.36.1-1
                command: ['true']
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop: [ALL]
                volumeMounts:
                - {name: pod, mountPath: /pod}
    """)
    play.rest()
    play.sleep(2.4)
    play.finish("Job/job-1")
    play.rest()
    play.finish("Job/job-1")
    play.rest()
    play.patch("Job/job-3", {"metadata": {"labels": {"kueue.x-k8s.io/priority-class": "priority-3"}}})
    play.finish("Job/job-2", pods=1)
    play.rest()
    play.fail("Job/job-1")
    play.rest()
