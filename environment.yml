channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - rivet=4.1
  - yoda=2.1
  - lhapdf=6.5
  - pythia8
  - cxx-compiler
  - pytorch-cpu
  - numba
  - numpy
  - scipy
  - matplotlib-base
  - pyyaml
  - iminuit
  - tqdm
