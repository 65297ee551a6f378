# Patches kind's own kubeadm configuration. /abeyance is a folder of the run, mounted into the control plane.
kind: ClusterConfiguration
apiServer:
  extraArgs:
    # PodNodeSelector keeps a namespace's pods on its scenario's nodes.
    enable-admission-plugins: NodeRestriction,PodNodeSelector
    token-auth-file: /abeyance/tokens.csv
    audit-policy-file: /abeyance/audit-policy.yaml
    audit-log-path: /abeyance/audit.log
    audit-log-maxsize: "200"
    audit-log-maxbackup: "1"
  extraVolumes:
    - {name: abeyance, hostPath: /abeyance, mountPath: /abeyance}
# There is one of each, and on a busy machine it would exit for want of its lease.
controllerManager:
  extraArgs: {leader-elect: "false", kube-api-qps: "1000", kube-api-burst: "2000"}
scheduler:
  extraArgs: {leader-elect: "false"}
etcd:
  local:
    extraArgs: {unsafe-no-fsync: "true"}
