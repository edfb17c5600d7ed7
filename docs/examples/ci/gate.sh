#!/bin/sh
# Builds this checkout and a base commit, and fails if this one is slower.
# usage: sh ci/gate.sh BASE_COMMIT [options of proflua ab]
set -eu
base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
git archive "$1" | tar -x -C "$base"
shift

# Your own build, and a run that does the same work each time.
make -C "$base" game
make game
proflua ab --runs 20 --skip 10 --junit gate.xml -o gate.md "$@" "$base/game 300" './game 300' || code=$?

if [ -f gate.md ]; then cat gate.md; fi
exit "${code:-0}"
