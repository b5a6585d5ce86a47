// -*- C++ -*-
#include "Rivet/Analysis.hh"
#include "Rivet/Projections/FinalState.hh"
#include "Rivet/Projections/Thrust.hh"

namespace Rivet {

  /// Thrust of all final-state particles or partons, in ALEPH's bins at 91.2 GeV
  class NNRW_THRUST : public Analysis {
  public:

    RIVET_DEFAULT_ANALYSIS_CTOR(NNRW_THRUST);

    void init() override {
      declare(Thrust(FinalState()), "Thrust");
      book(_thrust, "thrust", 42, 0.58, 1.0);
    }

    void analyze(const Event& event) override {
      // A shower without emissions has T = 1 up to rounding, which would be the overflow's edge.
      _thrust->fill(min(apply<Thrust>(event, "Thrust").thrust(), 1.0 - 1e-9));
    }

    void finalize() override {
      normalize(_thrust);
    }

  private:

    Histo1DPtr _thrust;
  };

  RIVET_DECLARE_PLUGIN(NNRW_THRUST);

}
