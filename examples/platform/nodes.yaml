# The cluster's node pools. `kubectl get nodes -o yaml`, saved among the queues, would do as well.
name: single
clusters:
  - name: main
    nodes:
      - name: general
        count: 3
        labels: {example.com/pool: general}
      - name: l4
        count: 2
        resources: {nvidia.com/gpu: 4}
        labels: {example.com/pool: l4}
        taints: ["nvidia.com/gpu=present:NoSchedule"]
