apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - flavors.yaml
  - teams/ranking.yaml
  - teams/speech.yaml
