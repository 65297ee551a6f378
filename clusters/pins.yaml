# Programs from conda-forge, by package.
conda:
  kubernetes-server: 1.34.3
  kubernetes-client: 1.34.3
  kubernetes-kind: 0.31.0
  kustomize: 5.8.1
  kubernetes-helm: 4.2.0  # only for Helm values
  crane: 0.21.6
  bubblewrap: 0.11.1  # only where PATH has no bwrap
  go-nocgo: 1.26.3  # only where PATH has no Go that is new enough

# Operators that come from their published images, tagged by release, and the manifests in ARCHIVES/RELEASE.tar.gz.
published:
  trustyai:
    default: v1.32.0  # the newest seen working with Kueue
    archives: https://github.com/trustyai-explainability/trustyai-service-operator/archive/refs/tags
    images: {operator: quay.io/trustyai/trustyai-service-operator, driver: quay.io/trustyai/ta-lmes-driver}
  kfp:  # Its manifests name its images, and the release of Argo whose manifests they build on.
    default: 2.17.0
    archives: https://github.com/kubeflow/pipelines/archive/refs/tags
  argo:
    archives: https://github.com/argoproj/argo-workflows/archive/refs/tags

# Go programs. Each version is a module in tools/ whose go.sum fixes every byte; the first version is the default.
# Any other release, and each under --published, is upstream's image and `assets`: the file that the release publishes
# for a folder of its source, or for a program that is in no image. {release} is v1.2.3, and {number} is 1.2.3.
go:
  etcd:
    module: go.etcd.io/etcd/server/v3
    versions: {v3.6.17: etcd-v3.6.17}
    assets:
      program: https://github.com/etcd-io/etcd/releases/download/{release}/etcd-{release}-{os}-{arch}.tar.gz
  kwok:
    module: sigs.k8s.io/kwok
    package: cmd/kwok
    versions: {v0.8.0: kwok-v0.8.0}
    assets:
      program: https://github.com/kubernetes-sigs/kwok/releases/download/{release}/kwok-{os}-{arch}
  kueue:
    module: sigs.k8s.io/kueue
    package: cmd/kueue
    versions: {v0.17.8: kueue-v0.17.8, v0.17.0: kueue-v0.17.0}
    oldest: v0.15.0  # the first with v1beta2
    assets:
      config/default: https://github.com/kubernetes-sigs/kueue/releases/download/{release}/manifests.yaml
      config/kueueviz: https://github.com/kubernetes-sigs/kueue/releases/download/{release}/kueueviz.yaml
      charts/kueue: https://github.com/kubernetes-sigs/kueue/releases/download/{release}/kueue-{number}.tgz
      # Of the cluster autoscaler, at the commit that the default release is built with.
      config/crd/autoscaling.x-k8s.io_provisioningrequests.yaml: https://raw.githubusercontent.com/kubernetes/autoscaler/adfbe7e45277/cluster-autoscaler/apis/config/crd/autoscaling.x-k8s.io_provisioningrequests.yaml
  kueuectl:
    module: sigs.k8s.io/kueue
    package: cmd/kueuectl
    follows: kueue
    versions: {v0.17.8: kueue-v0.17.8, v0.17.0: kueue-v0.17.0}
    assets:
      program: https://github.com/kubernetes-sigs/kueue/releases/download/{release}/kubectl-kueue-{os}-{arch}
  jobset:
    module: sigs.k8s.io/jobset
    versions: {v0.11.1: job-operators}
    assets:
      config/default: https://github.com/kubernetes-sigs/jobset/releases/download/{release}/manifests.yaml
  training-operator:
    module: github.com/kubeflow/training-operator
    package: cmd/training-operator.v1
    versions: {v1.9.3: training-operator-v1.9.3}
    assets:  # Its repository is now the Trainer's.
      manifests/overlays/standalone: https://github.com/kubeflow/trainer/archive/refs/tags/{release}.tar.gz
  mpi-operator:
    module: github.com/kubeflow/mpi-operator
    package: cmd/mpi-operator
    versions: {v0.8.0: kueue-v0.17.8}
    assets:
      manifests/overlays/standalone: https://github.com/kubeflow/mpi-operator/archive/refs/tags/{release}.tar.gz
  kuberay:
    module: github.com/ray-project/kuberay/ray-operator
    versions: {v1.6.2: job-operators}
    assets:
      config/default: https://github.com/ray-project/kuberay/archive/refs/tags/{release}.tar.gz
    within: ray-operator
  trainer:
    module: github.com/kubeflow/trainer/v2
    package: cmd/trainer-controller-manager
    versions: {v2.2.0: kueue-v0.17.8}
    bundled: [manifests/third-party/jobset]
    assets:
      manifests/overlays/manager: https://github.com/kubeflow/trainer/archive/refs/tags/{release}.tar.gz
  lws:
    module: sigs.k8s.io/lws
    package: cmd
    versions: {v0.8.0: job-operators}
    assets:
      config/default: https://github.com/kubernetes-sigs/lws/releases/download/{release}/manifests.yaml
  appwrapper:
    module: github.com/project-codeflare/appwrapper
    package: cmd
    versions: {v1.2.0: job-operators}
    assets:
      config/default: https://github.com/project-codeflare/appwrapper/releases/download/{release}/install.yaml
