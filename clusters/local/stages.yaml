# What kwok does in a kubelet's place. A scheduled pod runs; annotations on it decide the rest:
#   abeyance.dev/ready: "false"   it runs, but is not ready
#   abeyance.dev/exit: "N"        its containers exit with status N
# A topology's `pods` add stages. Where two match, one with a weight wins over one without.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-reports-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: '[.status.conditions[]? | select(.type == "Ready") | .status] | join("")', operator: NotIn, values: ["True"]}
  next:
    statusTemplate: |
      conditions:
        - {type: Ready, status: "True", reason: KubeletReady, lastHeartbeatTime: "{{ Now }}", lastTransitionTime: "{{ Now }}"}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-runs}
spec:
  weight: 1
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      # Pending, or running with a readiness that is not the one asked for.
      - key: >-
          if .status.phase == "Pending" then "due"
          elif .status.phase != "Running" or .metadata.annotations["abeyance.dev/exit"] != null then "no"
          elif any(.status.conditions[]?; .type == "Ready" and .status == "True")
          == (.metadata.annotations["abeyance.dev/ready"] != "false") then "no"
          else "due" end
        operator: In
        values: [due]
  next:
    statusTemplate: |
      {{ $ready := ne (dig "metadata" "annotations" "abeyance.dev/ready" "true" .) "false" }}
      {{ $started := dig "status" "startTime" Now . }}
      phase: Running
      startTime: "{{ $started }}"
      conditions:
        - {type: Initialized, status: "True", lastTransitionTime: "{{ $started }}"}
      {{ range list "ContainersReady" "Ready" }}
        - {type: {{ . }}, status: "{{ ternary "True" "False" $ready }}", lastTransitionTime: "{{ Now }}"}
      {{ end }}
      initContainerStatuses:
      {{ range .spec.initContainers }}
        - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: true, state: {terminated: {exitCode: 0, reason: Completed}}}
      {{ end }}
      containerStatuses:
      {{ range .spec.containers }}
        - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: {{ $ready }}, started: true, state: {running: {startedAt: "{{ $started }}"}}}
      {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-exits}
spec:
  weight: 1
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.metadata.annotations["abeyance.dev/exit"]', operator: Exists}
  next:
    statusTemplate: |
      {{ $code := atoi (index .metadata.annotations "abeyance.dev/exit") }}
      phase: {{ ternary "Succeeded" "Failed" (eq $code 0) }}
      conditions:
      {{ range list "ContainersReady" "Ready" }}
        - {type: {{ . }}, status: "False", reason: PodCompleted, lastTransitionTime: "{{ Now }}"}
      {{ end }}
      containerStatuses:
      {{ range .spec.containers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: false
          started: false
          state: {terminated: {exitCode: {{ $code }}, reason: {{ ternary "Completed" "Error" (eq $code 0) }}, finishedAt: "{{ Now }}"}}
      {{ end }}
---
# As a kubelet does, end a deleted pod before removing it: a finalizer may be waiting for its last phase.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-is-stopped}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: Exists}
      - {key: .status.phase, operator: In, values: [Pending, Running]}
  next:
    statusTemplate: |
      phase: Failed
      conditions:
      {{ range list "ContainersReady" "Ready" }}
        - {type: {{ . }}, status: "False", reason: PodFailed, lastTransitionTime: "{{ Now }}"}
      {{ end }}
      containerStatuses:
      {{ range .spec.containers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: false
          started: false
          state: {terminated: {exitCode: 143, reason: Error, finishedAt: "{{ Now }}"}}
      {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-goes}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: '(.metadata.deletionGracePeriodSeconds // 0) > 0 | tostring', operator: In, values: ["true"]}
      - {key: .status.phase, operator: In, values: [Succeeded, Failed]}
  next:
    delete: true
