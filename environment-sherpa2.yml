channels:
  - conda-forge
dependencies:
  - python
  - pip
  - sherpa=2.2.16
  - rivet=4.1
  - yoda=2.1
  - lhapdf=6.5
  - cxx-compiler
  - pytorch-cpu
  - numba
  - numpy
  - scipy
  - matplotlib-base
  - pyyaml
  - iminuit
  - tqdm
