# One cluster. A scenario gets the first group of nodes unless it names others.
name: single
clusters:
  - name: main
    nodes:
      - name: cpu
      - name: gpu
        resources: {nvidia.com/gpu: 4}
        labels: {abeyance.dev/accelerator: gpu}
        taints: ["nvidia.com/gpu=present:NoSchedule"]
