#!/bin/sh
# Runs Check programs and Lua test files, and adds up their results.
# usage: BUILD=folder run.sh FILE...
set -u
BUILD=$(cd "$BUILD" && pwd)
ROOT=$(pwd)
export BUILD ROOT
unset PROFLUA_OUTPUT PROFLUA_RECORDER PROFLUA_BUFFER PROFLUA_OVERFLOW PROFLUA_CLOCK PROFLUA_CHANNELS \
    PROFLUA_PRESETS PROFLUA_METADATA MAKEFLAGS MAKELEVEL
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
passed=0 failed=0 skipped=0

for file; do
    SCRATCH=$(mktemp -d "$work/XXXXXX")
    export SCRATCH
    case $file in
    *.lua) "$BUILD/bin/proflua" "$file" >"$work/out" 2>"$work/err" ;;
    *) CK_TAP_LOG_FILE_NAME=- CK_VERBOSITY=silent "$file" >"$work/out" 2>"$work/err" ;;
    esac
    code=$?
    good=$(grep -ac '^ok ' "$work/out")
    bad=$(grep -acE '^(FAILED|not ok) ' "$work/out")
    left=$(grep -ac '^skipped ' "$work/out")
    # A file that crashed, or ran no test, has failed too.
    if [ "$bad" -eq 0 ] && { [ $code -ne 0 ] || [ $((good + left)) -eq 0 -a -z "${ONLY:-}" ]; }; then
        bad=1
        echo "FAILED $file: exit code $code, after $good tests"
    fi
    printf '  %-44s %3d ok\n' "${file#"$ROOT"/}" "$good"
    grep -avE '^(ok |[0-9]+\.\.[0-9]+$)' "$work/out"
    [ "$bad" -eq 0 ] || tail -n 40 "$work/err"
    passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + left))
    rm -rf "$SCRATCH"
done

echo "$passed passed, $failed failed, $skipped skipped"
[ $failed -eq 0 ]
