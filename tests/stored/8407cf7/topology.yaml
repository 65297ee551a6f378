# A MultiKueue manager, which comes first, and its workers. A copy of this file may list any number of workers.
name: multikueue
clusters:
  - name: manager
    role: manager
    nodes:
      - name: cpu
  - name: worker-1
    role: worker
    nodes:
      - name: cpu
  - name: worker-2
    role: worker
    nodes:
      - name: cpu
      - name: gpu
        resources: {nvidia.com/gpu: 4}
        labels: {abeyance.dev/accelerator: gpu}
        taints: ["nvidia.com/gpu=present:NoSchedule"]
