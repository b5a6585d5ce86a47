# e+e- -> hadrons at 91.2 GeV, leading order plus shower, with the designed set of variations.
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
ME_QED: {ENABLED: false}
MI_HANDLER: None
FRAGMENTATION: Ahadic
HADRON_DECAYS: {Max_Proper_Lifetime: 300}  # mm: LEP counts what lives for 1 ns as stable

# The designed set, which the hook NNRWCouplings weights
NNRW_VARIATIONS:
- shift:-0.012
