// The couplings of a run: the nominal, the card's variations, and those under NNRW_VARIATIONS.
#pragma once

#include <optional>

#include "CSSHOWER++/Showers/Splitting_Function_Base.H"
#include "common.h"
#include "coupling_weights.h"

namespace nnrw {

// A coupling that the compensation term makes negative gives no emissions. This much in its place
// keeps logarithms finite. nnrw/inputs/running/css.py has the same number.
constexpr double MIN_COUPLING = 1e-4;

struct VariedCoupling {
  std::string name;
  Curve coupling;
  std::optional<std::pair<double, double>> alphas_and_scale;  // none for a free-form curve
  // Matrix elements see this alphaS times `shape`, with this factor on their scale.
  AlphaS* alphas;
  double me_scale;
  Curve me_coupling;  // what the shower's would be, had its scale moved as theirs does
  Curve shape = [](double) { return 1.; };
};

// A shower's final-state QCD kernels have one coupling, up to a colour factor. This is d -> d g.
template <class Sudakov>
auto& quark_coupling(Sudakov& sudakov) {
  const ATOOLS::Flavour quark(kf_d), gluon(kf_gluon);
  for (auto* kernel : sudakov.m_splittings)
    if (kernel->GetType() == decltype(kernel->GetType())::FF && kernel->GetFlavourA() == quark &&
        kernel->GetFlavourB() == quark && kernel->GetFlavourC() == gluon)
      return *kernel->Coupling();
  refuse("the shower has no QCD splittings");
}

// Asks the shower's own coupling what it would be in a separate run.
class ShowerCoupling {
 public:
  explicit ShowerCoupling(CSSHOWER::SF_Coupling& quark_coupling) : m_coupling(quark_coupling) {}

  Curve nominal() const { return with(nullptr, 1, "nominal"); }

  // Sherpa keeps one cap on the coupling per AlphaS object, whatever the scale factor. So each
  // curve gets an object of its own, which like the shower is never deleted.
  Curve with(const AlphaS* alphas, double scale, const std::string& name) const {
    AlphaS* own = alphas ? new AlphaS(*alphas) : nullptr;
    return [&coupling = m_coupling, own, scale, name](double mu2) {
      constexpr double C_F = 4. / 3;
      coupling.SetAlternativeUnderlyingCoupling(own, scale);
      const double value = coupling.Coupling(mu2, 0) / C_F;
      coupling.SetAlternativeUnderlyingCoupling(nullptr);
      if (!std::isnormal(value))
        refuse("the " + name + " coupling stops at " + text(mu2) + " GeV^2; " + HOW_TO_FREEZE);
      return std::max(value, MIN_COUPLING);
    };
  }

  // The argument of alphaS at s = 1, which holds the CMW factor.
  double argument(double mu2) const { return m_coupling.CplFac(mu2) * mu2; }

 private:
  CSSHOWER::SF_Coupling& m_coupling;
};

inline double nominal_me_scale() {
  return ATOOLS::ToType<double>(ATOOLS::rpa->gen.Variable("RENORMALIZATION_SCALE_FACTOR"));
}
inline double scale_with(double me_scale) { return shower_setting("SCALE_FACTOR") * me_scale; }
inline double nominal_scale() { return scale_with(nominal_me_scale()); }

// Where the nominal's alphaS is a PDF set's, a varied alphaS(mZ) brings Sherpa's own running.
inline bool has_nominal_running(MODEL::One_Running_AlphaS& varied) {
  const MODEL::One_Running_AlphaS* nominal = MODEL::as->GetAs();
  return nominal->m_pdf ? &varied == nominal : is_parametric(varied);
}

inline VariedCoupling varied_point(const ShowerCoupling& shower, AlphaS& alphas, double scale,
                                   double me_scale, const std::string& name) {
  VariedCoupling varied{name,    shower.with(&alphas, scale, name), std::nullopt,
                        &alphas, me_scale, shower.with(&alphas, scale_with(me_scale), name)};
  if (has_nominal_running(running(alphas))) varied.alphas_and_scale = {alphas.AsMZ(), scale};
  return varied;
}

// Reads an entry such as `shift:-0.012,scale:0.5`, which docs/sherpa.md describes.
inline std::map<std::string, double> entry_fields(const std::string& entry) {
  std::map<std::string, double> fields;
  const std::string keys = " alphas shift scale me loops stretch bump at width ";
  std::istringstream stream(entry);
  for (std::string field; std::getline(stream, field, ',');) {
    const std::string key = field.substr(0, field.find(':'));
    std::istringstream number(field.substr(std::min(key.size() + 1, field.size())));
    const bool is_signed = key == "shift" || key == "loops" || key == "bump";
    if (keys.find(" " + key + " ") == std::string::npos || fields.count(key) ||
        !(number >> fields[key]) || !number.eof() || !(is_signed || fields[key] > 0))
      refuse("NNRW_VARIATIONS: can't read '" + field + "' in '" + entry +
             "'; write KEY:NUMBER,KEY:NUMBER with the keys" + keys + "once each, as in "
             "shift:-0.004,scale:2");
  }
  return fields;
}

inline VariedCoupling listed_variation(const ShowerCoupling& shower, const std::string& entry,
                                       bool is_strong_process) {
  const auto fields = entry_fields(entry);
  const auto field = [&](const char* key, double otherwise) {
    return fields.count(key) ? fields.at(key) : otherwise;
  };
  const double alphas_mz = field("alphas", MODEL::as->AsMZ()) + field("shift", 0);
  if (alphas_mz < 0.05 || alphas_mz > 0.2)
    refuse("NNRW_VARIATIONS: '" + entry + "' has alphaS(mZ) = " + text(alphas_mz) +
           ", which is not within 0.05 to 0.2");
  int order = MODEL::as->Order();
  if (fields.count("loops")) order = std::clamp(order + int(fields.at("loops")), 0, 2);
  const bool is_nominal = alphas_mz == MODEL::as->AsMZ() && !fields.count("loops");
  AlphaS& alphas = is_nominal ? nominal_alphas() : *new_alphas(alphas_mz, order);
  const double scale = nominal_scale() * field("scale", 1);
  const double following = field("scale", 1) * field("stretch", 1);
  const double me_scale = nominal_me_scale() * field("me", following);
  if (fields.count("me") && !is_strong_process)
    refuse("NNRW_VARIATIONS: '" + entry + "' moves the matrix element's scale, " +
           "and it has no alphaS");
  if (!fields.count("loops") && !fields.count("stretch") && !fields.count("bump")) {
    const std::string apart = field("me", following) == following ? "" : "__ME=" + text(me_scale);
    return varied_point(shower, alphas, scale, me_scale, point_name(alphas_mz, scale) + apart);
  }

  std::string name = "CURVE=";
  for (char letter : entry)
    if (letter != ':') name += letter == ',' ? '_' : letter;
  Curve curve = shower.with(&alphas, scale, name);
  if (fields.count("stretch"))
    curve = [&shower, &alphas, factor = scale * fields.at("stretch")](double mu2) {
      return alphas.BoundedAlphaS(factor * shower.argument(mu2));
    };
  const Curve bump = [height = field("bump", 0), centre = field("at", 1),
                      width = field("width", 1)](double argument) {
    return std::exp(height * std::exp(-ATOOLS::sqr(std::log(argument / centre) / width) / 2));
  };
  const auto bumped = [&](const Curve& plain) -> Curve {
    return [&shower, plain, bump](double mu2) { return plain(mu2) * bump(shower.argument(mu2)); };
  };
  const Curve me_coupling = shower.with(&alphas, scale_with(me_scale), name);
  return {name, bumped(curve), std::nullopt, &alphas, me_scale, bumped(me_coupling), bump};
}

// The card's own come first. A listed one that repeats another is left out.
inline std::vector<VariedCoupling> varied_couplings(SHERPA::Sherpa& sherpa,
                                                    const ShowerCoupling& shower,
                                                    bool is_strong_process) {
  std::vector<VariedCoupling> all;
  const std::vector<std::string> names = card_variation_names(sherpa);
  for (const CardVariation* variation : card_variations(sherpa))
    all.push_back(varied_point(shower, *variation->p_alphas, shower_scale(*variation),
                               nominal_me_scale() * variation->m_muR2fac, names[all.size()]));
  for (const std::string& entry : card_list("NNRW_VARIATIONS")) {
    VariedCoupling listed = listed_variation(shower, entry, is_strong_process);
    const auto same = [&](const VariedCoupling& other) { return other.name == listed.name; };
    if (std::none_of(all.begin(), all.end(), same)) all.push_back(std::move(listed));
  }
  return all;
}

}  // namespace nnrw
