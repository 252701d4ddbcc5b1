#!/bin/sh
# From a card to pictures: sh examples/photographer.sh CARD OUT
set -eu
card=$1 out=$2

lfsr info "$card" -r
lfsr upscale "$card" -r -s 4 --to center -f jpeg -o "$out/large"    # This makes one picture from each capture.
lfsr refocus "$card" -r -s 4 --stack 3 -f jpeg -o "$out/focus"      # These are focused near, between and far.
lfsr view "$card" -r -s 4 -o "$out/pages"                           # Open these in a browser to look around.
