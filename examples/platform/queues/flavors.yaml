apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: general
spec:
  nodeLabels:
    example.com/pool: general
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: l4
spec:
  nodeLabels:
    example.com/pool: l4
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
