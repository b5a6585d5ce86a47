// Weights each event for every variation of the shower's coupling, from the shower's trials, and
// writes couplings.yaml: the q_acc of each, read from the shower's own coupling.
#include <fstream>

#include "CSSHOWER++/Main/CS_Shower.H"
#include "common.h"
#include "css_trials.h"
#include "matrix_elements.h"
#include "variations.h"

namespace nnrw {
namespace {

constexpr int POINTS = 60;
// The factor on Sherpa's overestimate with the least squared error times CPU time (docs/sherpa.md).
constexpr double OVERESTIMATE = 4;

std::ostream& operator<<(std::ostream& out, const std::vector<double>& values) {
  for (size_t i = 0; i < values.size(); ++i) out << (i ? ", " : "[") << values[i];
  return out << "]";
}

CSSHOWER::Shower& find_shower(SHERPA::Sherpa& sherpa) {
  auto* handler = &hard_shower(sherpa);
  if (handler->ShowerGenerator() != "CSS")
    refuse("the shower is " + handler->ShowerGenerator() + ", and only CSS can be described");
  for (int beam : {0, 1}) {
    const ATOOLS::Flavour& bunch = ATOOLS::rpa->gen.Bunch(beam);
    if (bunch.IsHadron() || (bunch.IsPhoton() && ATOOLS::rpa->gen.PDF(beam)))
      refuse("a beam holds partons, whose PDFs and initial-state shower q_acc does not determine");
  }
  return *static_cast<CSSHOWER::CS_Shower*>(handler->GetShower())->p_shower;
}

double overestimate() {
  const std::vector<std::string> given = card_list("NNRW_OVERESTIMATE");
  const double factor = given.empty() ? OVERESTIMATE : std::atof(given[0].c_str());
  if (!(factor >= 1 && factor <= 20)) refuse("NNRW_OVERESTIMATE must be a number from 1 to 20");
  return factor;
}

// A phase of Sherpa's event loop, because only those hear of an event that is thrown away. It runs
// after the whole event is made, and before any hook or output sees it.
class Weighting : public SHERPA::Event_Phase_Handler {
 public:
  Weighting(SHERPA::Sherpa& sherpa, CSSHOWER::Shower& shower, CouplingWeights weights,
            std::optional<MatrixElements> matrix_elements)
      : m_card_names(card_variation_names(sherpa)),
        m_weights(std::move(weights)),
        m_matrix_elements(std::move(matrix_elements)) {
    m_type = SHERPA::eph::Userhook;
    m_name = "NNRW weights";
    record_trials(shower, m_record, overestimate());
  }

  NNRW_ON_EVENT(Treat, blobs) {
    ATOOLS::Blob& signal = *blobs->FindFirst(ATOOLS::btp::Signal_Process);
    const std::vector<Trial>& trials = m_record.finished();
    const std::vector<double> factors =
        m_matrix_elements ? m_matrix_elements->weigh(signal, trials, m_weights) : m_weights(trials);
    const auto listed = factors.begin() + m_card_names.size();
    if (!m_matrix_elements && !m_card_names.empty()) {
      check_matrix_element_is_not_varied(signal);
      multiply_card_weights(signal, {factors.begin(), listed});
    }
    signal.AddData(LISTED_WEIGHTS,
                   new ATOOLS::Blob_Data<std::vector<double>>({listed, factors.end()}));
    return ATOOLS::Return_Value::Nothing;
  }
  void CleanUp(const size_t&) override { m_record.clear(); }
  void Finish(const std::string&) override {}

 private:
  // A lepton's PDF, a K-factor or a scale may depend on a variation too, and in any event.
  void check_matrix_element_is_not_varied(ATOOLS::Blob& signal) const {
    const std::vector<double> weights = card_weights(signal, m_card_names.size());
    for (size_t k = 1; k < weights.size(); ++k)
      if (std::abs(weights[k] - weights[0]) > 1e-6 * std::abs(weights[0]))
        refuse("the variation " + m_card_names[k - 1] + " also changes the matrix element or a " +
               "PDF (by a factor " + text(weights[k] / weights[0]) +
               "), which q_acc does not determine");
  }

  const std::vector<std::string> m_card_names;
  const CouplingWeights m_weights;
  const std::optional<MatrixElements> m_matrix_elements;
  TrialRecord m_record;
};

class Couplings : public SHERPA::Userhook_Base {
 public:
  explicit Couplings(SHERPA::Sherpa& sherpa)
      : Userhook_Base("NNRWCouplings"),
        m_shower(find_shower(sherpa)),
        m_sudakov(*m_shower.GetSudakov()),
        m_quark_coupling(quark_coupling(*m_shower.GetSudakov())),
        m_coupling(m_quark_coupling),
        m_card_variations(card_variations(sherpa)),
        m_is_strong_process(!strong_process(sherpa).empty()),
        m_variations(varied_couplings(sherpa, m_coupling, m_is_strong_process)) {
    check_events_are_showered(sherpa);
    const double low = m_sudakov.m_k0sqf, high = ATOOLS::sqr(ATOOLS::rpa->gen.Ecms());
    for (int i = 0; i < POINTS; ++i) m_mu2.push_back(low * std::pow(high / low, i / (POINTS - 1.)));
    check_variations_reach_shower();
    m_yaml = describe(hadronises(sherpa));
    drop_initial_state_kernels(*m_shower.GetSudakov());
    if (!m_variations.empty()) start_weighting(sherpa);
    lend_lepton_pdfs();
    if (only_checking()) write_once();
  }

  ~Couplings() override {
    for (PDF::PDF_Base** slot : m_borrowers) *slot = nullptr;  // or Sherpa 2.2 deletes them twice
  }

  NNRW_ON_EVENT(Run, ) {
    write_once();  // only now is the set-up known to be sound
    return ATOOLS::Return_Value::Nothing;
  }

 private:
  void start_weighting(SHERPA::Sherpa& sherpa) {
    std::optional<MatrixElements> matrix_elements;
    if (m_is_strong_process) matrix_elements.emplace(sherpa, m_variations, overestimate());
    const Curve nominal = m_coupling.nominal();
    for (double mu2 : m_mu2)
      if (nominal(mu2) == MIN_COUPLING)  // no weight can add the emissions that it lacks there
        refuse("the nominal coupling is not positive at " + text(mu2) + " GeV^2; " + HOW_TO_FREEZE);
    std::vector<Curve> curves;
    std::string listed;
    for (const VariedCoupling& variation : m_variations) {
      if (curves.size() >= m_card_variations.size()) listed += variation.name + " ";
      curves.push_back(variation.coupling);
    }
    ATOOLS::rpa->gen.SetVariable(LISTED_WEIGHTS, listed);
    CouplingWeights weights(nominal, curves, m_mu2.front(), m_mu2.back(),
                            m_sudakov.m_reweightscalecutoff);
    sherpa.GetEventHandler()->AddEventPhase(
        new Weighting(sherpa, m_shower, std::move(weights), std::move(matrix_elements)));
  }

  void write_once() {
    if (m_yaml.empty()) return;
    write_whole(setting("NNRW_COUPLINGS", "couplings.yaml"), [this](const std::string& draft) {
      std::ofstream file;
      file.exceptions(std::ios::failbit | std::ios::badbit);
      file.open(draft);
      file << m_yaml << std::flush;
    });
    m_yaml.clear();
  }

  // A variation that names an LHAPDF set gets no PDF for a lepton beam, and Sherpa then crashes
  // if the beam has one (for QED radiation). With the nominal's it varies alphaS alone.
  void lend_lepton_pdfs() {
    for (CardVariation* variation : m_card_variations)
      for (int beam : {0, 1}) {
        auto** slot = const_cast<PDF::PDF_Base**>(beam ? &variation->p_pdf2 : &variation->p_pdf1);
        if (*slot) continue;
        *slot = ATOOLS::rpa->gen.PDF(beam);
        m_borrowers.push_back(slot);
      }
  }

  void check_variations_reach_shower() const {
    if (varies_merging_cut()) refuse("q_acc does not describe variations of the merging cut");
    for (size_t k = 0; k < m_card_variations.size(); ++k) {
      const CardVariation& variation = *m_card_variations[k];
      if (!m_shower.m_reweight || shower_scale(variation) != variation.m_muR2fac)
        refuse("the variation " + m_variations[k].name + " misses the shower; " + HOW_TO_REWEIGHT);
    }
  }

  std::vector<double> sampled(const Curve& curve) const {
    std::vector<double> values;
    for (double mu2 : m_mu2) values.push_back(curve(mu2));
    return values;
  }

  std::string describe(bool hadrons) const {
    using namespace ATOOLS;
    const std::vector<double> nominal = sampled(m_coupling.nominal());
    const double reweight_cutoff = m_sudakov.m_reweightscalecutoff;
    PDF::PDF_Base* table = MODEL::as->GetAs()->m_pdf ? MODEL::as->GetAs()->PDF() : nullptr;
    std::ostringstream out;
    out.precision(12);
    out << "format: 2"
        << "\ngenerator: Sherpa " << SHERPA_VERSION << "." << SHERPA_SUBVERSION
        << "\nsetup: {level: " << (hadrons ? "hadron" : "parton") << "}"
        << "\nmu2: " << m_mu2
        << "\nshower:"
        << "\n  running: " << RUNNING << (table ? ":" + table->Set() : "")
        << "\n  loops: " << MODEL::as->Order() + 1
        << "\n  cmw: " << (m_quark_coupling.m_kfmode ? "true" : "false")
        << "\n  scale_scheme: " << shower_setting("SCALE_VARIATION_SCHEME")
        << "\n  cutoff_mu2: " << m_sudakov.m_k0sqf
        << "\n  reweight_cutoff: " << reweight_cutoff
        << "\n  mz: " << std::sqrt(MODEL::as->GetAs()->m_m2_MZ)
        << "\n  quark_masses: "
        << std::vector{Flavour(kf_c).Mass(true), Flavour(kf_b).Mass(true), Flavour(kf_t).Mass(true)}
        << "\n  fs_as_fac: " << m_quark_coupling.m_cplfac
        << "\nnominal:"
        << "\n  alphas_mz: " << MODEL::as->AsMZ()
        << "\n  scale: " << nominal_scale()
        << "\n  coupling: " << nominal;
    const bool has_me_scale = m_is_strong_process && MatrixElements::ARE_WEIGHTED;
    if (has_me_scale) out << "\n  me_scale: " << nominal_me_scale();
    out << "\nvariations:" << (m_variations.empty() ? " {}" : "");
    for (const VariedCoupling& variation : m_variations) {
      std::vector<double> q_acc = sampled(variation.coupling);
      for (int i = 0; i < POINTS; ++i)
        q_acc[i] = m_mu2[i] < reweight_cutoff ? 1 : q_acc[i] / nominal[i];
      out << "\n  \"" << variation.name << "\":";
      if (const auto& point = variation.alphas_and_scale)
        out << "\n    alphas_mz: " << point->first << "\n    scale: " << point->second;
      out << "\n    q_acc: " << q_acc;
      if (!has_me_scale) continue;
      std::vector<double> q_me = sampled(variation.me_coupling);
      for (int i = 0; i < POINTS; ++i) q_me[i] /= nominal[i];
      out << "\n    me_scale: " << variation.me_scale << "\n    q_me: " << q_me;
    }
    return out.str() + "\n";
  }

  CSSHOWER::Shower& m_shower;
  const CSSHOWER::Sudakov& m_sudakov;
  CSSHOWER::SF_Coupling& m_quark_coupling;
  const ShowerCoupling m_coupling;
  const std::vector<CardVariation*> m_card_variations;
  const bool m_is_strong_process;
  const std::vector<VariedCoupling> m_variations;
  std::vector<PDF::PDF_Base**> m_borrowers;
  std::vector<double> m_mu2;
  std::string m_yaml;
};

Registration<Couplings> registration("NNRWCouplings");

}  // namespace
}  // namespace nnrw
