// -*- C++ -*-
#include "Rivet/Analysis.hh"

namespace Rivet {

  /// One object for each way in which analyses finalize. An event is a list of photon energies.
  class MANY_KINDS : public Analysis {
  public:

    RIVET_DEFAULT_ANALYSIS_CTOR(MANY_KINDS);

    void init() override {
      for (const string name : {"counts", "constant", "unit_change", "per_weight", "per_event",
                                "per_selected", "xsec", "area", "visible_area", "to_xsec",
                                "to_mean", "guarded", "member", "_top", "_bottom", "_rare"})
        book(_h[name], name, 4, 0.0, 2.0);
      for (const string name : {"ratio", "efficiency", "asymmetry", "cumulative", "bars",
                                "shape_ratio"})
        book(_e[name], name, 4, 0.0, 2.0);
      book(_profile, "profile", 4, 0.0, 2.0);
      book(_scaled_profile, "scaled_profile", 4, 0.0, 2.0);
      book(_selected, "_selected");
      book(_photons, "_photons");
      book(_width, "width");
    }

    void analyze(const Event& event) override {
      vector<double> energies;
      for (const auto& particle : event.genEvent()->particles())
        if (particle->pid() == PID::PHOTON) energies.push_back(particle->momentum().e());
      const double first = energies[0];
      for (auto& [name, histogram] : _h)
        if (name[0] != '_' && name != "guarded") histogram->fill(first);
      if (first > 1.9 && first < 1.91) _h["guarded"]->fill(first);
      _h["_bottom"]->fill(first);
      if (energies.size() > 2) _h["_top"]->fill(first);
      if (energies.size() > 5) _h["_rare"]->fill(first);
      if (energies.size() > 1) _selected->fill();
      _photons->fill(energies.size());
      _profile->fill(first, energies.size());
      _scaled_profile->fill(first, energies.size());
      _unsaved += first;
    }

    void finalize() override {
      scale(_h["constant"], 2.5);
      scale(_h["unit_change"], 1e-3);
      scale(_h["per_weight"], 0.5 / sumW());
      scale(_h["per_event"], 3.0 / numEvents());
      scale(_h["per_selected"], 1 / _selected->sumW());
      scale(_h["xsec"], crossSection() / femtobarn / sumW());
      normalize(_h["area"], 2.0);
      normalize(_h["visible_area"], 1.0, false);
      normalize(_h["to_xsec"], crossSection());
      normalize(_h["to_mean"], _photons->sumW() / sumW());
      if (_h["guarded"]->sumW()) scale(_h["guarded"], 1 / sumW());
      scale(_h["member"], 1 / (1 + _unsaved));  // which no merging can bring back
      _scaled_profile->scale(1, 100 / sumW());
      divide(_h["_bottom"], _h["_rare"], _e["ratio"]);
      efficiency(_h["_top"], _h["_bottom"], _e["efficiency"]);
      asymm(_h["_top"], _h["_bottom"], _e["asymmetry"]);
      integrate(_h["counts"], _e["cumulative"]);
      barchart(_h["per_weight"], _e["bars"]);
      _width->setVal(_h["_bottom"]->xStdDev());
      normalize(_h["_top"]);
      normalize(_h["_bottom"]);
      divide(_h["_top"], _h["_bottom"], _e["shape_ratio"]);
    }

  private:

    map<string, Histo1DPtr> _h;
    map<string, Estimate1DPtr> _e;
    Profile1DPtr _profile, _scaled_profile;
    CounterPtr _selected, _photons;
    Estimate0DPtr _width;
    double _unsaved = 0;
  };

  RIVET_DECLARE_PLUGIN(MANY_KINDS);

}
