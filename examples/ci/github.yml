# For Kueue's repository, as .github/workflows/gate.yml. Replace OWNER/abeyance@REF with your copy of Abeyance.
# Kubernetes' organisations allow only actions that are pinned to a commit, so REF is a whole commit hash there.
name: gate
on:
  pull_request:
  push:
    branches: [main]  # Fills the cache that pull requests use.
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - run: make build
      - id: gate
        uses: OWNER/abeyance@REF
        with:
          use: kueue=.
          baseline: kueue=v0.17.8
      - if: ${{ !cancelled() && steps.gate.outputs.result != 'passed' }}
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: abeyance-results
          path: abeyance-results
