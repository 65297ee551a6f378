#!/bin/sh
# A pull request's gate, from the root of its checkout:  ci/gate.sh DIR [OPTION...]
# DIR is a checkout of the branch that it is to be merged into. Post results/change/summary.md on the pull request.
set -eu
base=$1 results=$PWD/results
shift
# Status 1 is a mistake that the branch has already, which must not block this change.
(cd "$base" && abeyance run queues --out "$results/base") || [ $? -eq 1 ]
exec abeyance run queues --out "$results/change" --baseline "$results/base" "$@"
