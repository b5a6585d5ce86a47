# e+e- -> hadrons at 91.2 GeV, leading order plus shower, with the designed set of variations.
# By hand, this folder must be on LHAPDF_DATA_PATH.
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
FRAGMENTATION: Ahadic
HADRON_DECAYS: {Max_Proper_Lifetime: 300}  # mm: LEP counts what lives for 1 ns as stable

# Each names its alphaS(mZ), or it would inherit the first one's cap on the coupling.
VARIATIONS:
# The designed set: points in alphaS(mZ) and the factor on mu^2
- {AlphaS(MZ): 0.106, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.1142, ScaleFactors: {MuR2: 0.69}}
- {AlphaS(MZ): 0.1157, ScaleFactors: {MuR2: 0.46}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.45}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 0.85}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 1.5}}
- {AlphaS(MZ): 0.118, ScaleFactors: {MuR2: 2.2}}
- {AlphaS(MZ): 0.1187, ScaleFactors: {MuR2: 0.65}}
- {AlphaS(MZ): 0.122, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.1224, ScaleFactors: {MuR2: 0.58}}
- {AlphaS(MZ): 0.1254, ScaleFactors: {MuR2: 0.73}}
- {AlphaS(MZ): 0.126, ScaleFactors: {MuR2: 1}}
- {AlphaS(MZ): 0.1277, ScaleFactors: {MuR2: 1.86}}
- {AlphaS(MZ): 0.1292, ScaleFactors: {MuR2: 0.48}}
- {AlphaS(MZ): 0.13, ScaleFactors: {MuR2: 1}}
# and free-form curves
- {PDF: NNRW_CURVES/0}
- {PDF: NNRW_CURVES/1}
- {PDF: NNRW_CURVES/2}
- {PDF: NNRW_CURVES/3}
- {PDF: NNRW_CURVES/4}
- {PDF: NNRW_CURVES/5}
- {PDF: NNRW_CURVES/6}
- {PDF: NNRW_CURVES/7}
- {PDF: NNRW_CURVES/8}
- {PDF: NNRW_CURVES/9}
- {PDF: NNRW_CURVES/10}
- {PDF: NNRW_CURVES/11}
- {PDF: NNRW_CURVES/12}
- {PDF: NNRW_CURVES/13}
- {PDF: NNRW_CURVES/14}
PDF_VARIATION_ALPHAS_BEAM: 1
