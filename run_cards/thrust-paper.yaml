# e+e- -> partons at 91.2 GeV, as in section 5 of the shower reweighting paper.
BEAMS: [11, -11]
BEAM_ENERGIES: 45.6
PDF_LIBRARY: None
PROCESSES:
- 11 -11 -> 93 93:
    Order: {QCD: 0, EW: 2}
ME_GENERATORS: [Comix]
EVENT_GENERATION_MODE: Unweighted
ALPHAS(MZ): 0.118
ORDER_ALPHAS: 1  # two loops
SHOWER_GENERATOR: CSS
SHOWER:
  REWEIGHT_SCALE_CUTOFF: 0  # with the default of 5, a variation is not a run at its coupling
  SCALE_SCHEME: 15  # the same events as with the default, which misses some g -> qq weights
ME_QED: {ENABLED: false}
MI_HANDLER: None
FRAGMENTATION: None

# Each names its alphaS(mZ), or without the hook it would get the first one's cap on the coupling.
VARIATIONS:
# Table 1: factors on mu^2
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.5}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.6}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.66}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.75}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.85}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.15}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.33}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.5}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.7}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 2}}
# Table 1: alphaS(mZ)
- {AlphaS(MZ): 0.108, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.11, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.112, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.114, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.116, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.117, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.119, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.12, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.122, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.124, ScaleFactors: {MuR2: 1}}
# Controls
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.55}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.8}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.25}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.85}}
- {AlphaS(MZ): 0.109, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.115, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.123, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.112, ScaleFactors: {MuR2: 0.66}}
- {AlphaS(MZ): 0.122, ScaleFactors: {MuR2: 1.5}}
