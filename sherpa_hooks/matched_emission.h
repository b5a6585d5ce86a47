// The weights of MC@NLO's first emission, which a shower of its own makes (Sherpa 3 only).
//
// Sherpa's weights leave it out. That shower's coupling declares the method which swaps in a varied
// alphaS with another argument type than its base class, so the base's empty one is what runs.
#pragma once

#include "MCATNLO/Main/CS_MCatNLO.H"
#include "MCATNLO/Showers/Shower.H"
#include "MODEL/Main/Model_Base.H"
#include "variations.h"

namespace nnrw {

using MatchedKernel = MCATNLO::Splitting_Function_Base;

// Takes a kernel's place in that shower.
class RecordedMatchedKernel : public MatchedKernel {
 public:
  struct Shared {
    MCATNLO::Shower& shower;
    double overestimate;
    TrialRecord record;
    double previous_t = 0;
    std::vector<double> overshoots;  // of this round, as trials expected below the cutoff
  };

  RecordedMatchedKernel(const MatchedKernel& kernel, Shared& shared)
      : MatchedKernel(kernel), m_shared(shared), m_sudakov(*shared.shower.GetSudakov()) {
    p_lf->p_sf = this;
  }

  double OverIntegrated(double zmin, double zmax, double start, double x) override {
    m_shared.previous_t = start;
    return MatchedKernel::OverIntegrated(zmin, zmax, start, x);
  }

  // Sherpa asks for z once it has drawn t. Shortening that step among the soft scales, and lowering
  // the acceptance to match, is what a raised overestimate would do.
  double Z() override {
    follow_rounds();
    double& t = m_sudakov.m_kperp2;
    const double cutoff = m_sudakov.m_k0sqf, top = std::min(m_shared.previous_t, SOFT * cutoff);
    if (t < top && factor() > 1) {
      const double step = std::log(top / t), to_cutoff = factor() * std::log(top / cutoff);
      t = step < to_cutoff ? top * std::exp(-step / factor()) : cutoff * std::exp(to_cutoff - step);
    }
    m_shared.previous_t = t;
    if (t < cutoff)
      m_shared.overshoots.push_back(m_sudakov.m_lastint / (2 * M_PI) * std::log(cutoff / t));
    return MatchedKernel::Z();
  }

  double RejectionWeight(double z, double y, double x, double scale, double Q2) override {
    const double t = m_sudakov.m_kperp2, cutoff = m_sudakov.m_k0sqf;
    double acceptance = MatchedKernel::RejectionWeight(z, y, x, scale, Q2);
    if (cutoff <= t && t < SOFT * cutoff) acceptance /= factor();
    m_shared.record.add({t, p_lf->Scale(z, y, t, Q2), acceptance, false, m_type, -1, x, y, z,
                         p_lf->FlA(), p_lf->FlB(), p_lf->FlSpec()});
    return acceptance;
  }

  // The shower asks for this when the kernel's trial takes the lead.
  int GetCol() const override {
    m_shared.record.set_leader(m_sudakov.m_kperp2);
    return MatchedKernel::GetCol();
  }

 private:
  // A trial of g -> qq may end the gluon's turn, as in the other shower.
  double factor() const { return p_lf->FlA().IsGluon() ? 1 : m_shared.overestimate; }

  // The shower clears this pointer at the start of every round, and sets it before it reads it.
  void follow_rounds() const {
    auto* const mark = reinterpret_cast<MCATNLO::Parton*>(&m_shared);
    if (std::exchange(m_shared.shower.m_last[2], mark) == mark) return;
    m_shared.record.end_round();
    m_shared.overshoots.clear();
  }

  Shared& m_shared;
  MCATNLO::Sudakov& m_sudakov;
};

// That shower's coupling in a separate run, as a table over the argument of alphaS.
class MatchedCoupling {
 public:
  // Has Sherpa set up `coupling` anew, as it would in that run.
  MatchedCoupling(MCATNLO::SF_Coupling& coupling, double cutoff, const VariedCoupling& run)
      : m_log_low(std::log(coupling.m_cplfac * cutoff / 100)),
        m_step(std::log(100 * ATOOLS::sqr(ATOOLS::rpa->gen.Ecms()) / cutoff) / CELLS) {
    const auto set_up = [&] {
      coupling.m_cplmax.clear();
      coupling.SetCoupling(MODEL::s_model, cutoff, cutoff, coupling.m_cplfac, coupling.m_cplfac);
    };
    auto& function = MODEL::s_model->p_functions->at("alpha_S");
    std::string& factor = ATOOLS::rpa->gen.m_variables.at("RENORMALIZATION_SCALE_FACTOR");
    auto* const own_function = std::exchange(function, run.alphas);
    const std::string own_factor = std::exchange(factor, ATOOLS::ToString(run.me_scale));
    set_up();
    const int cmw = std::exchange(coupling.m_kfmode, -1);
    auto* const errors = ATOOLS::msg->Error().rdbuf(nullptr);  // it reports each use of its cap
    for (int node = 0; node <= CELLS; ++node) {
      const double argument = std::exp(m_log_low + node * m_step);
      const double value = coupling.Coupling(argument, 0, nullptr);
      m_values.push_back(std::max(value, 0.) * run.shape(argument));
    }
    cap = coupling.MaxCoupling(0);
    ATOOLS::msg->Error().rdbuf(errors);
    coupling.m_kfmode = cmw;
    function = own_function;
    factor = own_factor;
    set_up();
  }

  double operator()(double log_argument) const {
    const double position = std::clamp((log_argument - m_log_low) / m_step, 0., CELLS - 1e-6);
    const int cell = position;
    return m_values[cell] + (position - cell) * (m_values[cell + 1] - m_values[cell]);
  }

  double cap;  // which is also its overestimate

 private:
  static constexpr int CELLS = 4096;
  const double m_log_low, m_step;
  std::vector<float> m_values;
};

// Stands between the processes and that shower. The weights then travel with Sherpa's own, through
// unweighting and repeated events.
class MatchedEmission : public PDF::NLOMC_Base {
 public:
  MatchedEmission(MCATNLO::CS_MCatNLO& generator, const std::vector<VariedCoupling>& variations,
                  double overestimate)
      : NLOMC_Base(generator),
        m_generator(generator),
        m_shared{*generator.p_mcatnlo, overestimate},
        m_quark_coupling(quark_coupling(*m_shared.shower.GetSudakov())),
        m_nominal(tabulated({"nominal", {}, {}, &nominal_alphas(), nominal_me_scale()})) {
    for (const VariedCoupling& variation : variations)
      m_varied.push_back({tabulated(variation), std::log(variation.me_scale / nominal_me_scale())});
    m_shared.shower.m_reweight = false;
    for (MatchedKernel*& kernel : m_shared.shower.GetSudakov()->m_splittings)
      kernel = new RecordedMatchedKernel(*kernel, m_shared);
  }

  int GeneratePoint(ATOOLS::Cluster_Amplitude* const amplitude) override {
    const double log_mur2 = std::log(amplitude->MuR2());
    m_shared.record.clear();
    m_shared.overshoots.clear();
    m_generator.SetShower(p_shower);
    const int status = m_generator.GeneratePoint(amplitude);
    m_weightsmap = m_generator.WeightsMap();
    multiply_weights(m_weightsmap, factors(log_mur2));
    return status;
  }

  double KT2(const ATOOLS::NLO_subevt& subevent, const double& x, const double& y,
             const double& Q2) override {
    return m_generator.KT2(subevent, x, y, Q2);
  }

 private:
  MatchedCoupling tabulated(const VariedCoupling& run) const {
    return {m_quark_coupling, m_shared.shower.GetSudakov()->m_k0sqf, run};
  }

  // The argument of alphaS stops at the matrix element's scale. The further step that corrects the
  // kernel to the subtraction term has alphaS above and below the line, and needs no weight.
  //
  // This shower also tries each parton's first trial below the cutoff. Where that falls and its
  // acceptance depend on the overestimate, which in a separate run moves with the coupling.
  std::vector<double> factors(double log_mur2) {
    const double cutoff = m_shared.shower.GetSudakov()->m_k0sqf;
    std::vector<double> weights(m_varied.size(), 1);
    if (m_shared.record.leader() < cutoff)
      for (double overshoot : m_shared.overshoots)
        for (size_t k = 0; k < weights.size(); ++k) {
          const double rate = m_varied[k].first.cap / m_nominal.cap;
          weights[k] *= rate * std::exp((1 - rate) * overshoot);
        }
    for (const Trial& trial : m_shared.record.finished()) {
      const double log_argument = std::log(m_quark_coupling.CplFac(trial.scale) * trial.scale);
      const double nominal = m_nominal(std::min(log_argument, log_mur2));
      if (!nominal) continue;  // within a cell of where the coupling stops
      for (size_t k = 0; k < weights.size(); ++k) {
        const auto& [coupling, log_factor] = m_varied[k];
        double q_acc = coupling(std::min(log_argument, log_mur2 + log_factor)) / nominal;
        if (trial.t < cutoff) q_acc *= m_nominal.cap / coupling.cap;
        weights[k] *= 1 + trial.score() * (q_acc - 1);
      }
    }
    return weights;
  }

  MCATNLO::CS_MCatNLO& m_generator;
  RecordedMatchedKernel::Shared m_shared;
  MCATNLO::SF_Coupling& m_quark_coupling;
  const MatchedCoupling m_nominal;
  std::vector<std::pair<MatchedCoupling, double>> m_varied;  // with ln(its scale / the nominal's)
};

}  // namespace nnrw
