#!/bin/sh
# Builds NNRW_THRUST into the current folder, for the Rivet that is on the PATH.
set -eu
sources=$(dirname "$0")
for file in NNRW_THRUST.cc NNRW_THRUST.info NNRW_THRUST.plot; do
  [ "$sources/$file" -ef "$file" ] || cp "$sources/$file" .
done
rivet-build RivetNNRW_THRUST.so NNRW_THRUST.cc
# ALEPH's thrust data, under the name by which rivet-mkhtml looks for this analysis's reference.
aleph=ALEPH_2004_I636645/d54-x01-y01
gzip -dcf "$(rivet-config --datadir)"/ALEPH_2004_I636645.yoda* |
  sed -n "\#^BEGIN .*$aleph#,/^END/{s#$aleph#NNRW_THRUST/thrust#;p;}" >NNRW_THRUST.yoda
