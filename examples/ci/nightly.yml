# For Kueue's repository, as .github/workflows/explore.yml. Replace OWNER/abeyance@REF with your copy of Abeyance.
# Each night has a new seed. The log and the job's summary give it, and the results hold each failure as a scenario.
name: explore
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.12"
      - run: make build
      - run: pip install git+https://github.com/OWNER/abeyance@REF
      - run: abeyance explore kueue --time 1h --use kueue=. --baseline kueue=v0.17.8 --published --out abeyance-results
      - if: ${{ failure() }}
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: abeyance-results
          path: abeyance-results
