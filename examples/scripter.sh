#!/bin/sh
# A job for every night: sh examples/scripter.sh INBOX OUT
# It makes only what is new, and exits with 1 if some input failed.
set -u
inbox=$1 out=$2

mkdir -p "$out"
lfsr upscale "$inbox" -r --views 3 --to npy -o "$out" --json -q > "$out/summary.json"
status=$?
[ "$status" -le 1 ] || exit "$status"    # wrong usage, or interrupted

python -c '
import json, sys
for result in json.load(sys.stdin)["results"]:
    print(result["status"], result["input"], result.get("error") or result["outputs"][0], sep="\t")
' < "$out/summary.json"
exit "$status"
