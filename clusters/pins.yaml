# Programs from conda-forge, by package.
conda:
  kubernetes-server: 1.34.3
  kubernetes-client: 1.34.3
  kubernetes-kind: 0.31.0
  kustomize: 5.8.1
  go-nocgo: 1.26.3  # only where PATH has no Go that is new enough

# Go programs. Each version is a module in tools/ whose go.sum fixes every byte; the first version is the default.
go:
  etcd:
    module: go.etcd.io/etcd/server/v3
    versions: {v3.6.17: etcd-v3.6.17}
  kwok:
    module: sigs.k8s.io/kwok
    package: cmd/kwok
    versions: {v0.8.0: kwok-v0.8.0}
  kueue:
    module: sigs.k8s.io/kueue
    package: cmd/kueue
    versions: {v0.17.8: kueue-v0.17.8, v0.17.0: kueue-v0.17.0}
