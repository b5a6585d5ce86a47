// Processes with a power of alphaS: merged, matched to NLO, or with jets at leading order.
//
// Sherpa 3 reweights its matrix elements, merging weights and local K-factors itself, so it is
// given every variation. The hook adds what that leaves out.
#pragma once

#include "PHASIC++/Process/MCatNLO_Process.H"
#include "SHERPA/PerturbativePhysics/Matrix_Element_Handler.H"
#include "variations.h"

#ifdef NNRW_SHERPA3
#include "matched_emission.h"
#endif

namespace nnrw {

using Process = PHASIC::Process_Base;

inline const std::vector<Process*>& processes(SHERPA::Sherpa& sherpa) {
  return sherpa.GetInitHandler()->GetMatrixElementHandler()->m_procs;
}

// Calls visit on each partonic process in a group.
template <class Visit>
void for_each_in(Process& process, const Visit& visit) {
  if (!process.IsGroup()) return visit(process);
  for (size_t i = 0; i < process.Size(); ++i) for_each_in(*process[i], visit);
}

inline bool is_nlo(const Process& process) {
  const auto type = process.Info().m_fi.NLOType();  // its namespace differs between the versions
  return type != decltype(type)::lo;
}

// Returns the name of a process with a power of alphaS, or nothing.
inline std::string strong_process(SHERPA::Sherpa& sherpa) {
  std::string name;
  for (Process* group : processes(sherpa)) {
    if (is_nlo(*group)) return group->Name();
    for_each_in(*group, [&](Process& process) {
      if (!process.MaxOrders().empty() && process.MaxOrder(0) > 0) name = process.Name();
    });
  }
  return name;
}

inline void check_events_are_showered(SHERPA::Sherpa& sherpa) {
  for (Process* group : processes(sherpa))
    if (is_nlo(*group) && !dynamic_cast<PHASIC::MCatNLO_Process*>(group))
      refuse(group->Name() + " is at fixed order, and has no shower; set NLO_Mode: MC@NLO");
}

#ifdef NNRW_SHERPA3

struct ShapedAlphaS : AlphaS {
  explicit ShapedAlphaS(const VariedCoupling& variation)
      : nnrw::AlphaS(*variation.alphas), shape(variation.shape) {}
  double operator()(double mu2) override { return nnrw::AlphaS::operator()(mu2) * shape(mu2); }
  const Curve shape;
};

class MatrixElements {
 public:
  static constexpr bool ARE_WEIGHTED = true;

  MatrixElements(SHERPA::Sherpa& sherpa, const std::vector<VariedCoupling>& variations,
                 double overestimate)
      : m_css(*hard_shower(sherpa).GetShower()) {
    for (Process* group : processes(sherpa)) {
      check_weights_can_follow(*group);
      m_is_merged |= group->Info().m_ckkw & 1;
    }
    hand_to_sherpa(sherpa, variations);
    MatchedEmission* emission = nullptr;  // like the shower, never deleted
    for (Process* group : processes(sherpa))
      if (auto* matched = dynamic_cast<PHASIC::MCatNLO_Process*>(group)) {
        if (!emission)
          emission = new MatchedEmission(static_cast<MCATNLO::CS_MCatNLO&>(*matched->p_nlomc),
                                         variations, overestimate);
        matched->p_nlomc = emission;
        for (size_t i = 0; i < matched->p_bviproc->Size(); ++i) {
          const Process &nlo = *(*matched->p_bviproc)[i], &born = *(*matched->p_bproc)[i];
          m_k_factors.push_back({&nlo.m_last, &nlo.m_lastb});  // for its own events
          m_k_factors.push_back({&nlo.m_last, &born.m_last});  // for those with more jets
        }
      }
  }

  // Completes the event's weights, and returns each variation's over the nominal's.
  std::vector<double> weigh(ATOOLS::Blob& signal, const std::vector<Trial>& trials,
                            const CouplingWeights& shower_weights) const {
    auto& map = signal["WeightsMap"]->Get<ATOOLS::Weights_Map>();
    correct_skipped_emission(map);
    // Emissions that can't lose the event would only add noise to the cross section.
    std::vector<Trial> decisive;
    std::copy_if(trials.begin(), trials.end(), std::back_inserter(decisive),
                 [](const Trial& trial) { return trial.may_veto; });
    std::vector<double> factors = shower_weights(decisive);
    for (size_t k = 0; k < factors.size(); ++k)
      factors[k] *= relative_weight(map, k, m_is_merged ? "All" : "Main");
    signal.AddData(CROSS_SECTION_FACTORS, new ATOOLS::Blob_Data<std::vector<double>>(factors));

    multiply_weights(map, shower_weights(trials));
    for (size_t k = 0; k < factors.size(); ++k) factors[k] = relative_weight(map, k);
    return factors;
  }

 private:
  // Where MEPS@NLO skips a vetoed emission, the shower divides every weight by the nominal's local
  // K-factor. This puts each variation's own in its place.
  void correct_skipped_emission(ATOOLS::Weights_Map& map) const {
    const double weight = m_css.WeightsMap().Nominal("Sudakov");
    if (weight == 1) return;
    for (const auto& [nlo, born] : m_k_factors)  // the one that was last computed has that value
      if (std::abs(weight * nlo->Nominal() / born->Nominal() - 1) < 1e-9 && nlo->count("All") &&
          born->count("All")) {
        std::vector<double> factors(ATOOLS::s_variations->Size());
        for (size_t k = 0; k < factors.size(); ++k)
          factors[k] = relative_weight(*born, k) / relative_weight(*nlo, k);
        return multiply_weights(map, factors);
      }
  }

  static void hand_to_sherpa(SHERPA::Sherpa& sherpa,
                             const std::vector<VariedCoupling>& variations) {
    const size_t own = card_variations(sherpa).size();
    auto& known = sherpa.GetInitHandler()->GetVariations()->m_parameters_vector;
    PDF::PDF_Base *pdf1 = ATOOLS::rpa->gen.PDF(0), *pdf2 = ATOOLS::rpa->gen.PDF(1);
    for (size_t k = 0; k < own; ++k) {
      if (known[k]->m_muF2fac != 1 && (pdf1 || pdf2))
        refuse("the variation " + variations[k].name + " changes the scale of a lepton's PDF, " +
               "which is no parameter");
      // Or Sherpa would solve for one scale of all couplings, which a separate run does not do.
      const_cast<double&>(known[k]->m_showermuR2enabled) = false;
    }
    for (size_t k = own; k < variations.size(); ++k) {
      const double factor = variations[k].me_scale / nominal_me_scale();
      AlphaS* alphas = new ShapedAlphaS(variations[k]);
      known.push_back(new CardVariation(factor, 1, false, false, pdf1, pdf2, alphas, 0, false));
    }
    ATOOLS::rpa->gen.SetVariable(ADDED_VARIATIONS, std::to_string(variations.size() - own));
  }

  static void check_weights_can_follow(Process& group) {
    const PHASIC::Process_Info& info = group.Info();
    const auto holds = [](const std::string& setting, const char* part) {
      return setting.find(part) != std::string::npos;
    };
    const auto cannot = [&](const std::string& setting, const std::string& why) {
      refuse("no weight can follow " + setting + " (in " + group.Name() + "), " + why);
    };
    auto& settings = ATOOLS::Settings::GetMainSettings();
    if (holds(info.m_scale, "MINLO") || holds(info.m_scale, "GMean"))
      cannot("SCALES: " + info.m_scale, "with which the scale depends on alphaS");
    if (settings["MEPS"]["NLO_COUPLING_MODE"].GetScalarWithOtherDefault<int>(2) & 1)
      cannot("an odd MEPS: NLO_COUPLING_MODE", "with which the scale depends on alphaS");
    const std::string& kfactor = info.m_kfactor;
    if (kfactor != "None" &&
        (kfactor.rfind("VAR", 0) || holds(kfactor, "Alpha_S") || holds(kfactor, "MU_R2")))
      cannot("KFACTOR: " + kfactor, "which may depend on alphaS or its scale");
    if (!holds(info.m_coupling, "Alpha_QCD 1"))
      cannot("COUPLINGS: " + info.m_coupling, "which takes alphaS at another scale than muR");
    if (auto* matched = dynamic_cast<PHASIC::MCatNLO_Process*>(&group)) {
      if (matched->p_nlomc->Name() != "MC@NLO_CSS")
        cannot("NLOMC_GENERATOR", "unless it is CSS");
      if (info.m_fi.m_nlocpl[1]) cannot("an electroweak NLO_Order", "as only QCD is matched");
      if (info.m_ckkw & 1 && matched->m_kfacmode % 10 == 0)
        cannot("MC@NLO: KFACTOR_MODE " + text(matched->m_kfacmode),
               "which picks the shower's start by the nominal's K-factor");
    } else
      for_each_in(group, [&](Process& process) {
        if (process.MinOrder(0) != process.MaxOrder(0))
          cannot("an Order with several powers of alphaS", "so give each a process of its own");
      });
  }

  const PDF::Shower_Base& m_css;
  std::vector<std::pair<const ATOOLS::Weights_Map*, const ATOOLS::Weights_Map*>> m_k_factors;
  bool m_is_merged = false;
};

#else

struct MatrixElements {
  static constexpr bool ARE_WEIGHTED = false;

  MatrixElements(SHERPA::Sherpa& sherpa, const std::vector<VariedCoupling>&, double) {
    refuse("a variation also changes the matrix element of " + strong_process(sherpa) +
           ", which has a power of alphaS; that takes Sherpa 3");
  }
  std::vector<double> weigh(ATOOLS::Blob&, const std::vector<Trial>&,
                            const CouplingWeights&) const {
    return {};
  }
};

#endif

}  // namespace nnrw
