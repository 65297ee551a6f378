# abeyance qualify reports/kueue-v0.17/matrix.yaml
suites: [kueue]
profiles: [core]
use:
  - kueue: v0.17.0
  - kueue: v0.17.8
upgrades:
  - from: {kueue: v0.17.0}
    to: {kueue: v0.17.8}
kubernetes: [1.33.4, 1.34.3]
backends: [local]
