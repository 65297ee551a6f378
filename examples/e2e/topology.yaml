# For an end-to-end suite that was written for a kind cluster with two workers, and whose pods run agnhost.
name: single
clusters:
  - name: main
    nodes:
      - name: on-demand
        hostnames: [kind-worker]
        labels: {instance-type: on-demand}
      - name: spot
        hostnames: [kind-worker2]
        labels: {instance-type: spot}
pods:
  # It prints its arguments, and is done.
  - match: {image: "*/agnhost:*", args: [entrypoint-tester]}
    ends: {after: 1s, status: 0}
  # A server that shuts down in good order.
  - match: {image: "*/agnhost:*", args: [netexec]}
    stops: {after: 500ms, status: 0}
  # A server that does not handle the signal.
  - match: {image: "*/agnhost:*", args: [test-webserver]}
    stops: {after: 500ms, status: 2}
