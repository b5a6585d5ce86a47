# e+e- -> hadrons at 91.2 GeV by MEPS@NLO: two and three jets at NLO, and four at LO. Sherpa 3 only.
BEAMS: [11, -11]
BEAM_ENERGIES: 45.6
PDF_LIBRARY: None
PROCESSES:
- 11 -11 -> 93 93 93{2}:
    Order: {QCD: 0, EW: 2}
    CKKW: 9.12  # GeV: y = 0.01
    2->2-3:
      NLO_Mode: MC@NLO
      NLO_Order: {QCD: 1, EW: 0}
      ME_Generator: Amegic
      RS_ME_Generator: Comix
      Loop_Generator: Internal
ME_GENERATORS: [Comix, Amegic, Internal]
EVENT_GENERATION_MODE: Weighted
INTEGRATION_ERROR: 0.1  # the integration only steers the events, which measure the cross section
FINISH_OPTIMIZATION: false
PSI: {ITMIN: 2000, NOPT: 5, MAXOPT: 1}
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
# alphaS(mZ) alone
- shift:-0.012
- shift:-0.008
- shift:-0.004
- shift:0.004
- shift:0.012
# the factor on mu^2 alone
- scale:0.25
- scale:0.37
- scale:0.5
- scale:0.7
- scale:1.5
- scale:4
# both
- shift:-0.012,scale:0.25
- shift:-0.0068,scale:0.35
- shift:-0.0038,scale:0.52
- shift:-0.0023,scale:0.25
- shift:0.0029,scale:0.26
- shift:0.0037,scale:0.64
- shift:0.0044,scale:0.38
- shift:0.0059,scale:1.1
- shift:0.0074,scale:0.58
- shift:0.012,scale:0.25
# without the compensation term
- stretch:0.25
- stretch:0.5
- stretch:4
- shift:-0.012,stretch:4
- shift:0.012,stretch:0.25
# other shapes
- shift:0.016,loops:-1,stretch:1.1
- bump:-0.25,at:2,width:0.6
- bump:-0.25,at:6,width:0.8
- bump:-0.25,at:25,width:1
- bump:-0.25,at:150,width:1.2
- bump:-0.25,at:2000,width:1.5
# the matrix element's factor on mu^2 apart from the shower's; in all of the above it follows
- me:0.25
- me:0.35
- me:0.5
- me:2
- me:4
- scale:0.25,me:1
- scale:0.5,me:1
- scale:2,me:1
- scale:4,me:1
- stretch:0.25,me:1
- stretch:4,me:1
- shift:-0.012,me:4
- shift:0.012,me:0.25
# both, where the two above leave a gap
- shift:-0.008,scale:2
- shift:0.012,scale:4
