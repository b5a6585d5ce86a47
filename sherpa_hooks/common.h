// What both hooks need: settings, refusals, whole files, and the card's variations.
#pragma once

#include <cmath>
#include <filesystem>
#include <map>
#include <memory>
#include <sstream>

#include "PDF/Main/PDF_Base.H"
#include "sherpa_version.h"

namespace nnrw {

inline std::string setting(const char* variable, const std::string& otherwise) {
  const char* value = std::getenv(variable);
  return value ? value : otherwise;
}

// Whether Sherpa was started without integrating, only to see what the hooks refuse.
inline bool only_checking() { return !setting("NNRW_ONLY_CHECK", "").empty(); }

// Stops Sherpa. `nnrw run` shows the line that starts with "nnrw: " as its own error.
[[noreturn]] inline void refuse(const std::string& reason) {
  std::cout << "\nnnrw: " << reason << std::endl;
  std::_Exit(1);  // Sherpa's own way out would summarise the run, and can hang
}

// Calls write(draft) on a hidden name, so that `path` is never half a file.
template <class Write>
void write_whole(const std::filesystem::path& path, Write write) {
  const auto draft = path.parent_path() / ("." + path.filename().string());
  try {
    write(draft.string());
    std::filesystem::rename(draft, path);
  } catch (const std::exception& error) {
    refuse("could not write " + path.string() + ": " + error.what());
  }
}

inline std::string text(double value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

// How NNRWCouplings hands NNRWRivet the weights that Sherpa has no variations for: their names
// as a run variable, and their factors on the nominal in the signal process's blob.
constexpr const char* LISTED_WEIGHTS = "NNRWListedWeights";
// In that blob too, for a process with alphaS: every variation's factor on the cross section.
constexpr const char* CROSS_SECTION_FACTORS = "NNRWCrossSectionFactors";
// A run variable: how many variations Sherpa was given after the card's, for its matrix elements.
constexpr const char* ADDED_VARIATIONS = "NNRWAddedVariations";

inline std::vector<CardVariation*> card_variations(SHERPA::Sherpa& sherpa) {
  const auto& all = *sherpa.GetInitHandler()->GetVariations()->GetParametersVector();
  const int added = std::atoi(ATOOLS::rpa->gen.m_variables[ADDED_VARIATIONS].c_str());
  return {all.begin(), all.end() - added};
}

inline SHERPA::Shower_Handler& hard_shower(SHERPA::Sherpa& sherpa) {
  return *sherpa.GetInitHandler()->GetShowerHandlers().at(PDF::isr::hard_process);
}

// Whether this alphaS is the nominal running from another alphaS(mZ). A Sherpa 2.2 card can give
// those only as tables, so the numbers have to tell.
inline bool is_parametric(MODEL::One_Running_AlphaS& varied) {
  if (!varied.PDF() || &varied == MODEL::as->GetAs()) return true;
  const std::unique_ptr<AlphaS> own(new_alphas(varied.AsMZ(), MODEL::as->Order()));
  constexpr int POINTS = 50;
  double distance = 0;
  for (int i = 0; i < POINTS; ++i) {
    const double t = 0.4 * std::pow(1.25, i);
    distance += std::abs(varied.BoundedAlphaS(t) / own->BoundedAlphaS(t) - 1) / POINTS;
  }
  return distance < 1e-3;
}

inline std::string point_name(double alphas_mz, double scale) {
  return "ASMZ=" + text(alphas_mz) + "__MUR2=" + text(scale);
}

// Sherpa's own names leave out alphaS when the beams have no PDF, and then collide.
inline std::vector<std::string> card_variation_names(SHERPA::Sherpa& sherpa) {
  std::vector<std::string> names;
  std::map<std::string, int> seen;
  for (const CardVariation* variation : card_variations(sherpa)) {
    MODEL::One_Running_AlphaS& varied = running(*variation->p_alphas);
    std::string name = is_parametric(varied)
                           ? point_name(varied.AsMZ(), variation->m_muR2fac)
                           : "CURVE=" + varied.PDF()->Set() + "." + text(varied.PDF()->Member()) +
                                 "__MUR2=" + text(variation->m_muR2fac);
    if (variation->m_muF2fac != 1) name += "__MUF2=" + text(variation->m_muF2fac);
    const int copy = ++seen[name];
    names.push_back(copy > 1 ? name + "__COPY=" + text(copy) : name);
  }
  return names;
}

}  // namespace nnrw
