#!/bin/sh
# Takes a network of your own from data to a table, figures and a submission: sh run.sh FOLDER
# It is small enough for a minute on a CPU. With real scenes, leave out --steps, --patch and --rate.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
network="$here/TinyNet.py"
mkdir -p "$1"
cd "$1"

python "$here/make_scenes.py" .
lfsr convert datasets -r --to basiclfsr-training -s 4 -o data_for_training
lfsr convert datasets -r --to basiclfsr-test -s 4 -o data_for_test

lfsr train data_for_training --model-file "$network" --preset basiclfsr -s 4 \
    --steps 150 --patch 8 --rate 0.005 --reports 2 -o run

lfsr evaluate data_for_test --model-file "$network" -m run/best.pth --label TinyNet -m spbp-s --label SPBP-S \
    -m matlab-bicubic --costs --consistency --crop 24,24,40 -o table.tex -o figure.pdf -o report.html --overwrite
lfsr bench data_for_test --model-file "$network" -m run/best.pth --label TinyNet -m spbp-s --label SPBP-S \
    --repeats 1 --plot cost.pdf --overwrite
lfsr submit challenge --model-file "$network" -m run/best.pth -o submission.zip --overwrite
