# Writes only. The response says which resource version a write made; credentials are never logged.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - level: None
    namespaces: [abeyance-marker]
  - level: None
    resources:
      - {group: "", resources: [secrets, configmaps, events, serviceaccounts, serviceaccounts/token]}
      - group: events.k8s.io
      - group: coordination.k8s.io
      - group: authentication.k8s.io
      - group: authorization.k8s.io
      - group: apiextensions.k8s.io
      - group: rbac.authorization.k8s.io
  - level: RequestResponse
    verbs: [create, update, patch, delete]
