# kind insists on creating something here. /kind/boot has already connected the pods.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pod-network
  namespace: kube-system
