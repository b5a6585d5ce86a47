channels:
  - conda-forge
dependencies:
  - python<3.14  # Sherpa 3's wheel has no newer build
  - pip
  - rivet=4.1
  - yoda=2.1
  - lhapdf=6.5
  - pythia8
  - cxx-compiler
  - cmake  # with make, for Amegic's libraries
  - make
  - pytorch-cpu
  - numba
  - numpy
  - scipy
  - matplotlib-base
  - pyyaml
  - iminuit
  - tqdm
