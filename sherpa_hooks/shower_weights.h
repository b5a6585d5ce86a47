// The settings under which the shower's variation weights are wrong without a word from Sherpa.
// Each is repaired where that leaves the events as they are, and else refused.
#pragma once

#include <limits>

#include "CSSHOWER++/Showers/Shower.H"
#include "CSSHOWER++/Showers/Splitting_Function_Base.H"
#include "common.h"

namespace nnrw {

#ifdef NNRW_SHERPA3

// Stands between a kernel and its coupling. It hands every value on, and corrects what the
// shower notes of a trial emission for its weight.
class NotedCoupling : public CSSHOWER::SF_Coupling {
 public:
  explicit NotedCoupling(CSSHOWER::Splitting_Function_Base& kernel)
      : SF_Coupling(*kernel.Coupling()), m_kernel(kernel), m_real(*kernel.Coupling()) {}

  double Coupling(const double& scale, const int polarisation) override {
    const double value = m_real.Coupling(scale, polarisation);
    if (polarisation) return value;
    // Built from source, 3.0.2 and 3.0.3 note a capped coupling without its colour factor.
    m_real.SetLast(value);
    // It may recompute the scale of g -> qq, and gives no weight if that comes out an ulp lower.
    m_kernel.m_lastscale *= 1 + 1e-12;
    return value;
  }
  bool AllowSpec(const ATOOLS::Flavour& flavour, const int mode) override {
    return m_real.AllowSpec(flavour, mode);
  }
  bool SetCoupling(MODEL::Model_Base*, const double&, const double&, const double&,
                   const double&) override {
    refuse("the shower's coupling was changed during the run");
  }

 private:
  CSSHOWER::Splitting_Function_Base& m_kernel;
  CSSHOWER::SF_Coupling& m_real;
};

inline void make_trials_exact(CSSHOWER::Splitting_Function_Base& kernel) {
  kernel.Lorentz()->p_cf = new NotedCoupling(kernel);  // for as long as Sherpa runs
}

#else

// A weight takes the varied coupling at the evolution variable, and the nominal one where the
// kernel took it. For g -> qq the scale scheme may choose 2 pq.pq' (0) or the pair's mass (2).
inline void make_trials_exact(CSSHOWER::Splitting_Function_Base& kernel) {
  const int scale = kernel.ScaleScheme(), evolution = shower_setting("EVOLUTION_SCHEME");
  if (scale == 1 || scale == 20) return;
  if (scale == 2 ? evolution == 3 || evolution == 30 : evolution == 1) return;
  refuse("with CSS_EVOLUTION_SCHEME " + text(evolution) + " and CSS_SCALE_SCHEME " + text(scale) +
         ", Sherpa's variation weights are wrong for g -> qq; set CSS_SCALE_SCHEME 1");
}

#endif

inline void make_weights_exact(CSSHOWER::Shower& shower) {
  // Sherpa resets a larger factor to 1, so that a variation loses weight.
  shower.m_maxreweightfactor = std::numeric_limits<double>::infinity();
  for (CSSHOWER::Splitting_Function_Base* kernel : shower.GetSudakov()->m_splittings) {
    if (!kernel->Coupling()->AllowsAlternativeCouplingUsage()) continue;  // QED
    if (kernel->EFac() != 1 && kernel->EFac() != 0)  // 0 only switches a splitting off
      refuse(std::string("Sherpa's variation weights are wrong for enhanced splittings; remove ") +
             SHOWER_PREFIX + "ENHANCE");
    make_trials_exact(*kernel);
  }
}

}  // namespace nnrw
