// What differs between the interfaces of Sherpa 2.2 and Sherpa 3.
#pragma once

#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "ATOOLS/Org/CXXFLAGS.H"
#include "ATOOLS/Org/Exception.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "MODEL/Main/Running_AlphaS.H"
#include "SHERPA/Initialization/Initialization_Handler.H"
#include "SHERPA/Main/Sherpa.H"
#include "SHERPA/Single_Events/Event_Handler.H"
#include "SHERPA/Tools/Userhook_Base.H"

#if __has_include("ATOOLS/Org/Scoped_Settings.H")  // Sherpa 3

#include "ATOOLS/Org/Scoped_Settings.H"
#include "ATOOLS/Phys/Variations.H"
#include "ATOOLS/Phys/Weights.H"

#define NNRW_SHERPA3
#define NNRW_ON_EVENT(method, blobs) \
  ATOOLS::Return_Value::code method(ATOOLS::Blob_List* blobs) override

namespace nnrw {

using CardVariation = ATOOLS::QCD_Variation_Params;
using AlphaS = MODEL::Running_AlphaS;

constexpr const char* RUNNING = "css";
constexpr const char* SHOWER_PREFIX = "SHOWER: ";
constexpr const char* HOW_TO_REWEIGHT =
    "set SHOWER: {REWEIGHT: true} and REWEIGHT_SPLITTING_ALPHAS_SCALES: true";
constexpr const char* HOW_TO_FREEZE = "keep the scale factor nearer 1 or raise SHOWER: {FS_PT2MIN}";

inline double shower_setting(const std::string& key) {
  return ATOOLS::Settings::GetMainSettings()["SHOWER"][key].Get<double>();
}
inline std::vector<std::string> card_list(const std::string& key) {
  using List = std::vector<std::string>;
  return ATOOLS::Settings::GetMainSettings()[key].SetDefault(List{}).GetVector<std::string>();
}
inline double shower_scale(const CardVariation& v) {
  return v.m_showermuR2enabled ? v.m_muR2fac : 1;
}
inline MODEL::One_Running_AlphaS& running(AlphaS& alphas) { return *alphas.GetAs(); }
inline AlphaS& nominal_alphas() { return *MODEL::as; }
inline AlphaS* new_alphas(double alphas_mz, int order) {
  const int thresholds = ATOOLS::Settings::GetMainSettings()["THRESHOLD_ALPHAS"].Get<int>();
  return new AlphaS(alphas_mz, MODEL::as->GetAs()->m_m2_MZ, order, thresholds);
}
inline bool hadronises(SHERPA::Sherpa&) {
  return ATOOLS::Settings::GetMainSettings()["FRAGMENTATION"].Get<std::string>() != "None";
}
inline bool varies_merging_cut() {
  return ATOOLS::s_variations->Size(ATOOLS::Variations_Type::qcut) > 0;
}
inline std::pair<double, double> cross_section(SHERPA::Sherpa& sherpa) {
  const auto xs = sherpa.GetEventHandler()->TotalNominalXS();
  return {xs.value, xs.error};
}

// Variation k's weight over the nominal's.
inline double relative_weight(const ATOOLS::Weights_Map& map, size_t k, const char* part = "All") {
  const ATOOLS::Weights& varied = map.at(part);
  return varied.Variation(k) / varied.Nominal();
}

// Returns the nominal weight, and then those of Sherpa's first `count` variations.
inline std::vector<double> card_weights(ATOOLS::Blob& signal, size_t count) {
  const auto& map = signal["WeightsMap"]->Get<ATOOLS::Weights_Map>();
  std::vector<double> weights(1 + count, map.Nominal());
  for (size_t k = 0; k < count; ++k) weights[1 + k] *= relative_weight(map, k);
  return weights;
}

// Multiplies the shower's part of Sherpa's variations, as its own outputs will see it.
inline void multiply_weights(ATOOLS::Weights_Map& map, const std::vector<double>& factors) {
  ATOOLS::Weights shower{ATOOLS::Variations_Type::qcd};
  for (size_t k = 0; k < factors.size(); ++k) shower.Variation(k) = factors[k];
  for (const char* part : {"Sudakov", "All"}) map[part] *= shower;
}
inline void multiply_card_weights(ATOOLS::Blob& signal, const std::vector<double>& factors) {
  multiply_weights(signal["WeightsMap"]->Get<ATOOLS::Weights_Map>(), factors);
}

}  // namespace nnrw

#else  // Sherpa 2.2

#include "ATOOLS/Org/Data_Reader.H"
#include "ATOOLS/Org/MyStrStream.H"
#include "SHERPA/SoftPhysics/Fragmentation_Handler.H"
#include "SHERPA/Tools/Variations.H"

#define NNRW_ON_EVENT(method, blobs) \
  ATOOLS::Return_Value::code method(ATOOLS::Blob_List* blobs, double&) override

namespace nnrw {

using CardVariation = SHERPA::Variation_Parameters;
using AlphaS = MODEL::One_Running_AlphaS;

constexpr const char* RUNNING = "css2";
constexpr const char* SHOWER_PREFIX = "CSS_";
constexpr const char* HOW_TO_REWEIGHT = "set CSS_REWEIGHT 1 and REWEIGHT_SPLITTING_ALPHAS_SCALES 1";
constexpr const char* HOW_TO_FREEZE =
    "set CSS_ALPHAS_FREEZE_MODE 1, keep the scale factor nearer 1 or raise CSS_FS_PT2MIN";

inline double shower_setting(const std::string& key) {
  return ATOOLS::ToType<double>(ATOOLS::rpa->gen.Variable("CSS_" + key));
}
inline std::vector<std::string> card_list(const std::string& key) {
  std::vector<std::string> words;
  ATOOLS::Data_Reader(" ", ";", "#", "=").VectorFromFile(words, key);
  return words;
}
inline double shower_scale(const CardVariation& v) { return v.m_showermuR2fac; }
inline MODEL::One_Running_AlphaS& running(AlphaS& alphas) { return alphas; }
inline AlphaS& nominal_alphas() { return *MODEL::as->GetAs(); }
inline AlphaS* new_alphas(double alphas_mz, int order) {
  const std::vector<std::string> thresholds = card_list("THRESHOLD_ALPHAS");
  return new AlphaS(alphas_mz, nominal_alphas().m_m2_MZ, order,
                    thresholds.empty() ? 1 : ATOOLS::ToType<int>(thresholds[0]));
}
inline bool hadronises(SHERPA::Sherpa& sherpa) {
  return sherpa.GetInitHandler()->GetFragmentationHandler()->m_mode != 0;
}
inline bool varies_merging_cut() { return false; }
inline std::pair<double, double> cross_section(SHERPA::Sherpa& sherpa) {
  return {sherpa.TotalXS(), sherpa.TotalErr()};
}

inline std::vector<double> card_weights(ATOOLS::Blob& signal, size_t count) {
  std::vector<double> weights(1 + count, signal["Weight"]->Get<double>());
  if (!count) return weights;
  const auto& varied = signal["Variation_Weights"]->Get<SHERPA::Variation_Weights>();
  for (size_t k = 0; k < count; ++k)
    weights[1 + k] = varied.GetVariationWeightAt(k, SHERPA::Variations_Type::all, 0);
  return weights;
}

inline void multiply_card_weights(ATOOLS::Blob& signal, const std::vector<double>& factors) {
  auto& varied = signal["Variation_Weights"]->Get<SHERPA::Variation_Weights>();
  constexpr auto shower = SHERPA::Variations_Type::sudakov;
  if (!varied.AreWeightsInitialised(shower)) varied.InitialiseWeights(shower);
  for (size_t k = 0; k < factors.size(); ++k) varied.m_weights[shower][k] *= factors[k];
}

}  // namespace nnrw

#endif

// Makes `Hook` available to a card under `name`.
template <class Hook>
struct Registration : SHERPA::Userhook_Base::Getter_Function {
  using Getter_Function::Getter_Function;
  SHERPA::Userhook_Base* operator()(const SHERPA::Userhook_Arguments& args) const override {
    return new Hook(*args.p_sherpa);
  }
};
