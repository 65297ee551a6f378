# For Kueue's repository, as .github/workflows/gate.yml. Replace OWNER/abeyance@REF with your copy of Abeyance.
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
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - id: gate
        uses: OWNER/abeyance@REF
        with:
          use: kueue=.
          baseline: kueue=v0.17.8
      - if: ${{ !cancelled() && steps.gate.outputs.result != 'passed' }}
        uses: actions/upload-artifact@v4
        with:
          name: abeyance-results
          path: abeyance-results
