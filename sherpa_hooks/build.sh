#!/bin/sh
# Usage: build.sh SHERPA_PREFIX [HOOK...]
# Builds the hooks (default: both) into the current folder, for the Sherpa 2.2 or 3 whose headers
# are in SHERPA_PREFIX/include/SHERPA-MC and for the Rivet whose rivet-config is on the PATH.
set -eu
sources=$(dirname "$0")
headers=${1:?usage: build.sh SHERPA_PREFIX [HOOK...]}/include/SHERPA-MC
shift
[ $# -gt 0 ] || set -- NNRWCouplings NNRWRivet
compiler=${CXX:-$(rivet-config --cxx)}
if grep -q '^#define USING__MPI' "$headers/ATOOLS/Org/CXXFLAGS.H"; then
  compiler=${MPICXX:-mpicxx} # Sherpa's headers then include mpi.h
fi
for hook; do
  rivet_flags=
  [ "$hook" = NNRWCouplings ] || rivet_flags=$(rivet-config --cppflags --libs)
  # The shower keeps its kernels and its settings private.
  $compiler -std=c++17 -O3 -shared -fPIC -fno-access-control \
    -isystem "$headers" "$sources/$hook.cc" $rivet_flags -o "libSherpaUserhook$hook.so"
done
