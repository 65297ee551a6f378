#!/bin/sh
# For any CI, with `abeyance` on PATH:  gate.sh --use kueue=. --baseline kueue=v0.17.8
# Keep abeyance-results/ as an artifact, and ~/.cache/abeyance/{conda,manifests,tools} as a cache.
abeyance run kueue --profile gate --out abeyance-results "$@"
status=$?
case $status in
  0) echo "gate: passed" ;;
  1) echo "gate: failed; abeyance-results/summary.md says what the change broke" ;;
  2) echo "gate: the options are wrong" ;;
  *) echo "gate: inconclusive; this says nothing about the change" ;;
esac
exit "$status"
