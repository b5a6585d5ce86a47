// Hands each event, with its full record and uniquely named weights, to Rivet in this process.
#include <ctime>
#include <fstream>

#include "Rivet/AnalysisHandler.hh"
#include "YODA/IO.h"
#include "common.h"
#include "cross_sections.h"
#include "hepmc_record.h"
#include "quick_fills.h"

namespace nnrw {
namespace {

long accepted_events() { return ATOOLS::rpa->gen.NumberOfGeneratedEvents(); }

class RivetBridge : public SHERPA::Userhook_Base {
 public:
  explicit RivetBridge(SHERPA::Sherpa& sherpa) : Userhook_Base("NNRWRivet"), m_sherpa(sherpa) {
    std::istringstream requested(setting("NNRW_ANALYSES", "NNRW_THRUST"));
    for (std::string name; requested >> name;) {
      const size_t before = m_rivet.analysisNames().size();
      m_rivet.addAnalysis(name);
      if (m_rivet.analysisNames().size() == before)  // Rivet itself would only warn
        refuse("Rivet has no analysis " + name + ", or not with those options");
    }
    if (only_checking()) {
      m_run->set_weight_names({"Weight"});
      m_event = std::make_unique<HepMC3::GenEvent>(m_run);
      add_beams(*m_event);
      start();
      std::_Exit(0);
    }
  }

  NNRW_ON_EVENT(Run, blobs) {
    analyse_if_accepted();
    if (m_run->weight_names().empty()) m_run->set_weight_names(weight_names());
    m_event = std::make_unique<HepMC3::GenEvent>(m_run);
    m_event->set_event_number(accepted_events());
    ATOOLS::Blob& signal = *blobs->FindFirst(ATOOLS::btp::Signal_Process);
    m_event->weights() = weights(signal);
    if (ATOOLS::Blob_Data_Base* factors = signal[CROSS_SECTION_FACTORS])
      m_factors = factors->Get<std::vector<double>>();
    m_record.fill(*blobs, *m_event);
    report_progress();
    return ATOOLS::Return_Value::Nothing;
  }

  void Finish() override {
    // Sherpa also comes here after a crash or a signal.
    if (accepted_events() < ATOOLS::rpa->gen.NumberOfEvents()) return;
    analyse_if_accepted();
    m_rivet.setCrossSection(cross_section(m_sherpa), true);
    m_rivet.finalize();
    const std::vector<YODA::AnalysisObjectPtr> objects = m_rivet.getYodaAOs(true);
    if (!m_factors.empty()) replace_cross_sections(objects);
    write_whole(setting("NNRW_YODA", "events.yoda.gz"),
                [&](const std::string& draft) { YODA::write(draft, objects); });
  }

 private:
  // Only once events flow has NNRWCouplings surely listed its own.
  std::vector<std::string> weight_names() const {
    std::vector<std::string> names = card_variation_names(m_sherpa);
    names.insert(names.begin(), "Weight");
    std::istringstream listed(ATOOLS::rpa->gen.m_variables[LISTED_WEIGHTS]);
    for (std::string name; listed >> name;) names.push_back(name);
    return names;
  }

  std::vector<double> weights(ATOOLS::Blob& signal) const {
    std::vector<double> all = card_weights(signal, card_variations(m_sherpa).size());
    if (ATOOLS::Blob_Data_Base* listed = signal[LISTED_WEIGHTS])
      for (double factor : listed->Get<std::vector<double>>()) all.push_back(all[0] * factor);
    return all;
  }

  // Sherpa may still reject an event after the hooks have seen it, so each waits for the next.
  void analyse_if_accepted() {
    if (!m_event || m_event->event_number() == accepted_events()) return;
    if (m_event->event_number() == 0) {
      start();
      m_rivet.setCrossSection(cross_section(m_sherpa), true);
    }
    m_rivet.analyze(*m_event);
    m_quick_fills.take_from(m_rivet);
    m_cross_sections.add(m_event->weights()[0], m_factors);
    m_event.reset();
  }

  // Rivet makes a variation's cross section from its sum of weights, whatever it is told. Its raw
  // twin keeps that value, which is what histograms are scaled with and merged by.
  void replace_cross_sections(const std::vector<YODA::AnalysisObjectPtr>& objects) const {
    const auto known = m_cross_sections.with(cross_section(m_sherpa));
    for (const YODA::AnalysisObjectPtr& object : objects)
      for (size_t k = 1; k < known.size(); ++k)
        if (object->path() == "/_XSEC[" + m_run->weight_names()[k] + "]")
          dynamic_cast<YODA::Estimate0D&>(*object).set(known[k].first, known[k].second, "stats");
  }

  void start() {
    const std::vector<std::string> requested = m_rivet.analysisNames();
    try {
      m_rivet.init(*m_event);
    } catch (const std::exception& error) {
      refuse(std::string("Rivet could not start: ") + error.what());
    }
    for (const std::string& name : requested)
      if (!m_rivet.analysesMap().count(name))
        refuse("the analysis " + name + " does not accept these beams");
  }

  // One line a second, which also tells `nnrw run` that Sherpa is alive.
  void report_progress() {
    const std::time_t now = std::time(nullptr);
    if (now == m_reported) return;
    m_reported = now;
    if (m_progress) m_progress << accepted_events() << std::endl;
  }

  SHERPA::Sherpa& m_sherpa;
  Rivet::AnalysisHandler m_rivet;
  const std::shared_ptr<HepMC3::GenRunInfo> m_run = std::make_shared<HepMC3::GenRunInfo>();
  std::unique_ptr<HepMC3::GenEvent> m_event;
  Record m_record;
  QuickFills m_quick_fills;
  std::vector<double> m_factors;
  CrossSections m_cross_sections;
  std::ofstream m_progress{setting("NNRW_PROGRESS", "")};
  std::time_t m_reported = 0;
};

Registration<RivetBridge> registration("NNRWRivet");

}  // namespace
}  // namespace nnrw
