// Writes couplings.yaml: the q_acc of every variation, read from the shower's own coupling.
// It also repairs their weights. It changes no event and draws no random number.
#include <fstream>

#include "CSSHOWER++/Main/CS_Shower.H"
#include "PHASIC++/Process/Process_Base.H"
#include "SHERPA/PerturbativePhysics/Matrix_Element_Handler.H"
#include "common.h"
#include "shower_weights.h"

namespace nnrw {
namespace {

constexpr int POINTS = 60;
using Curve = std::vector<double>;

std::ostream& operator<<(std::ostream& out, const Curve& values) {
  for (size_t i = 0; i < values.size(); ++i) out << (i ? ", " : "[") << values[i];
  return out << "]";
}

CSSHOWER::Shower& find_shower(SHERPA::Sherpa& sherpa) {
  auto* handler = sherpa.GetInitHandler()->GetShowerHandlers().at(PDF::isr::hard_process);
  if (handler->ShowerGenerator() != "CSS")
    refuse("the shower is " + handler->ShowerGenerator() + ", and only CSS can be described");
  for (int beam : {0, 1}) {
    const ATOOLS::Flavour& bunch = ATOOLS::rpa->gen.Bunch(beam);
    if (bunch.IsHadron() || (bunch.IsPhoton() && ATOOLS::rpa->gen.PDF(beam)))
      refuse("a beam holds partons, whose PDFs and initial-state shower q_acc does not determine");
  }
  return *static_cast<CSSHOWER::CS_Shower*>(handler->GetShower())->p_shower;
}

// All final-state QCD kernels have one coupling, up to a colour factor. This is d -> d g.
CSSHOWER::SF_Coupling& quark_coupling(CSSHOWER::Shower& shower) {
  const ATOOLS::Flavour quark(kf_d), gluon(kf_gluon);
  for (CSSHOWER::Splitting_Function_Base* kernel : shower.GetSudakov()->m_splittings)
    if (kernel->GetType() == CSSHOWER::cstp::FF && kernel->GetFlavourA() == quark &&
        kernel->GetFlavourB() == quark && kernel->GetFlavourC() == gluon)
      return *kernel->Coupling();
  refuse("the shower has no QCD splittings");
}

void check_has_no_strong_coupling(PHASIC::Process_Base& process) {
  if (process.IsGroup())
    for (size_t i = 0; i < process.Size(); ++i) check_has_no_strong_coupling(*process[i]);
  else if (!process.MaxOrders().empty() && process.MaxOrder(0) > 0)
    refuse("a variation also changes the matrix element of " + process.Name() +
           ", which has a power of alphaS; q_acc does not determine that");
}

// Where the nominal's alphaS is a PDF set's, a varied alphaS(mZ) brings Sherpa's own running.
bool has_nominal_running(const Variation& variation) {
  const MODEL::One_Running_AlphaS* nominal = MODEL::as->GetAs();
  return nominal->m_pdf ? &running(variation) == nominal : is_parametric(variation);
}

class Couplings : public SHERPA::Userhook_Base {
 public:
  explicit Couplings(SHERPA::Sherpa& sherpa)
      : Userhook_Base("NNRWCouplings"),
        m_shower(find_shower(sherpa)),
        m_sudakov(*m_shower.GetSudakov()),
        m_coupling(quark_coupling(m_shower)),
        m_variations(variations(sherpa)),
        m_names(variation_names(sherpa)),
        m_weights(m_variations.size() + 1) {
    const double low = m_sudakov.m_k0sqf, high = ATOOLS::sqr(ATOOLS::rpa->gen.Ecms());
    for (int i = 0; i < POINTS; ++i) m_mu2.push_back(low * std::pow(high / low, i / (POINTS - 1.)));
    check_variations_reach_shower();
    if (!m_variations.empty()) {
      for (auto* process : sherpa.GetInitHandler()->GetMatrixElementHandler()->AllProcesses())
        check_has_no_strong_coupling(*process);
      make_weights_exact(m_shower);
    }
    m_yaml = describe(hadronises(sherpa));
    lend_lepton_pdfs();
    if (only_checking()) write_once();
  }

  ~Couplings() override {
    for (PDF::PDF_Base** slot : m_borrowers) *slot = nullptr;  // or Sherpa 2.2 deletes them twice
  }

  NNRW_RUN(blobs) {
    check_matrix_element_is_not_varied(*blobs);
    write_once();  // only now is the set-up known to be sound
    return ATOOLS::Return_Value::Nothing;
  }

 private:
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
    for (Variation* variation : m_variations)
      for (int beam : {0, 1}) {
        auto** slot = const_cast<PDF::PDF_Base**>(beam ? &variation->p_pdf2 : &variation->p_pdf1);
        if (*slot) continue;
        *slot = ATOOLS::rpa->gen.PDF(beam);
        m_borrowers.push_back(slot);
      }
  }

  void check_variations_reach_shower() const {
    if (varies_merging_cut()) refuse("q_acc does not describe variations of the merging cut");
    for (size_t k = 0; k < m_variations.size(); ++k)
      if (!m_shower.m_reweight || shower_scale(*m_variations[k]) != m_variations[k]->m_muR2fac)
        refuse("the variation " + m_names[k] + " misses the shower; " + HOW_TO_REWEIGHT);
  }

  // A lepton's PDF, a K-factor or a scale may depend on a variation too, and in any event.
  void check_matrix_element_is_not_varied(ATOOLS::Blob_List& blobs) {
    if (m_variations.empty()) return;
    read_weights(*blobs.FindFirst(ATOOLS::btp::Signal_Process), false, m_weights);
    for (size_t k = 1; k < m_weights.size(); ++k)
      if (std::abs(m_weights[k] - m_weights[0]) > 1e-6 * std::abs(m_weights[0]))
        refuse("the variation " + m_names[k - 1] + " also changes the matrix element or a PDF " +
               "(by a factor " + text(m_weights[k] / m_weights[0]) +
               "), which q_acc does not determine");
  }

  // The calls that the shower makes when it reweights an emission.
  Curve read_coupling(const Variation* variation, const std::string& name) const {
    constexpr double C_F = 4. / 3;
    const double last = m_coupling.Last();
    if (variation)
      m_coupling.SetAlternativeUnderlyingCoupling(variation->p_alphas, shower_scale(*variation));
    Curve values;
    for (double mu2 : m_mu2) {
      values.push_back(m_coupling.Coupling(mu2, 0) / C_F);
      // Where either coupling vanishes, no weight can turn one shower into the other.
      if (!(values.back() > 0))
        refuse("the " + name + " coupling is not positive at " + text(mu2) + " GeV^2; " +
               HOW_TO_FREEZE);
    }
    m_coupling.SetAlternativeUnderlyingCoupling(nullptr);
    m_coupling.SetLast(last);
    return values;
  }

  std::string describe(bool hadrons) const {
    using namespace ATOOLS;
    const Curve nominal = read_coupling(nullptr, "nominal");
    const double reweight_cutoff = m_sudakov.m_reweightscalecutoff;
    const double scale = shower_setting("SCALE_FACTOR") *
                         ToType<double>(rpa->gen.Variable("RENORMALIZATION_SCALE_FACTOR"));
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
        << "\n  cmw: " << (m_coupling.m_kfmode ? "true" : "false")
        << "\n  scale_scheme: " << shower_setting("SCALE_VARIATION_SCHEME")
        << "\n  cutoff_mu2: " << m_sudakov.m_k0sqf
        << "\n  reweight_cutoff: " << reweight_cutoff
        << "\n  mz: " << std::sqrt(MODEL::as->GetAs()->m_m2_MZ)
        << "\n  quark_masses: "
        << Curve{Flavour(kf_c).Mass(true), Flavour(kf_b).Mass(true), Flavour(kf_t).Mass(true)}
        << "\n  fs_as_fac: " << m_coupling.m_cplfac
        << "\nnominal:"
        << "\n  alphas_mz: " << MODEL::as->AsMZ()
        << "\n  scale: " << scale
        << "\n  coupling: " << nominal
        << "\nvariations:" << (m_variations.empty() ? " {}" : "");
    for (size_t k = 0; k < m_variations.size(); ++k) {
      const Variation& variation = *m_variations[k];
      Curve q_acc = read_coupling(&variation, m_names[k]);
      for (int i = 0; i < POINTS; ++i)
        q_acc[i] = m_mu2[i] < reweight_cutoff ? 1 : q_acc[i] / nominal[i];
      out << "\n  \"" << m_names[k] << "\":";
      if (has_nominal_running(variation))
        out << "\n    alphas_mz: " << running(variation).AsMZ()
            << "\n    scale: " << shower_scale(variation);
      out << "\n    q_acc: " << q_acc;
    }
    return out.str() + "\n";
  }

  CSSHOWER::Shower& m_shower;
  const CSSHOWER::Sudakov& m_sudakov;
  CSSHOWER::SF_Coupling& m_coupling;
  const std::vector<Variation*>& m_variations;
  const std::vector<std::string> m_names;
  std::vector<double> m_weights;
  std::vector<PDF::PDF_Base**> m_borrowers;
  Curve m_mu2;
  std::string m_yaml;
};

Registration<Couplings> registration("NNRWCouplings");

}  // namespace
}  // namespace nnrw
