// -*- C++ -*-
#include <unistd.h>

#include <fstream>

#include "Rivet/Analysis.hh"
#include "Rivet/Projections/FinalState.hh"
#include "Rivet/Projections/Thrust.hh"

namespace Rivet {

  /// Writes each event's thrust and weights as a row of floats into the folder $NNRW_EVENTS
  class NNRW_EVENTS : public Analysis {
  public:

    RIVET_DEFAULT_ANALYSIS_CTOR(NNRW_EVENTS);

    void init() override {
      declare(Thrust(FinalState()), "Thrust");
      book(_events, "events");
    }

    void analyze(const Event& event) override {
      _events->fill();
      _rows.push_back(apply<Thrust>(event, "Thrust").thrust());
      for (double weight : event.genEvent()->weights()) _rows.push_back(weight);
    }

    void finalize() override {
      if (numEvents() <= 100) return;  // a trial of the card
      std::ofstream file(std::string(getenv("NNRW_EVENTS")) + "/" + toString(getpid()) + ".f32");
      file.write(reinterpret_cast<const char*>(_rows.data()), _rows.size() * sizeof(float));
    }

  private:

    CounterPtr _events;
    std::vector<float> _rows;
  };

  RIVET_DECLARE_PLUGIN(NNRW_EVENTS);

}
