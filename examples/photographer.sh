#!/bin/sh
# From a card to pictures: sh examples/photographer.sh CARD OUT
set -eu
card=$1 out=$2

lfsr info "$card" -r
lfsr upscale "$card" -r --to center -f jpeg -o "$out/large"    # one picture each, twice the size
lfsr refocus "$card" -r --stack 3 -f jpeg -o "$out/focus"      # focused near, between and far
lfsr view "$card" -r --as-is -o "$out/pages"                   # to look around in a browser
