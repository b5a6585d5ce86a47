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
#define NNRW_RUN(blobs) ATOOLS::Return_Value::code Run(ATOOLS::Blob_List* blobs) override

namespace nnrw {

using Variation = ATOOLS::QCD_Variation_Params;

constexpr const char* RUNNING = "css";
constexpr const char* SHOWER_PREFIX = "SHOWER: ";
constexpr const char* HOW_TO_REWEIGHT =
    "set SHOWER: {REWEIGHT: true} and REWEIGHT_SPLITTING_ALPHAS_SCALES: true";
constexpr const char* HOW_TO_FREEZE = "keep the scale factor nearer 1 or raise SHOWER: {FS_PT2MIN}";

inline double shower_setting(const std::string& key) {
  return ATOOLS::Settings::GetMainSettings()["SHOWER"][key].Get<double>();
}
inline double shower_scale(const Variation& v) { return v.m_showermuR2enabled ? v.m_muR2fac : 1; }
inline MODEL::One_Running_AlphaS& running(const Variation& v) { return *v.p_alphas->GetAs(); }
inline MODEL::One_Running_AlphaS own_running(double alphas_mz, double mz2, int order) {
  return {nullptr, alphas_mz, mz2, order};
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

// Fill in the nominal weight and then each variation's, with or without the shower's factor.
inline void read_weights(ATOOLS::Blob& signal, bool with_shower, std::vector<double>& weights) {
  using namespace ATOOLS;
  const Weights_Map& map = signal["WeightsMap"]->Get<Weights_Map>();
  weights[0] = map.Nominal();
  if (weights.size() == 1) return;
  const Weights& varied = map.at(with_shower ? "All" : "Main");
  const double unit = weights[0] / varied.Nominal();
  for (size_t k = 1; k < weights.size(); ++k) weights[k] = unit * varied[k];
}

}  // namespace nnrw

#else  // Sherpa 2.2

#include "ATOOLS/Org/MyStrStream.H"
#include "SHERPA/SoftPhysics/Fragmentation_Handler.H"
#include "SHERPA/Tools/Variations.H"

#define NNRW_RUN(blobs) ATOOLS::Return_Value::code Run(ATOOLS::Blob_List* blobs, double&) override

namespace nnrw {

using Variation = SHERPA::Variation_Parameters;

constexpr const char* RUNNING = "css2";
constexpr const char* SHOWER_PREFIX = "CSS_";
constexpr const char* HOW_TO_REWEIGHT = "set CSS_REWEIGHT 1 and REWEIGHT_SPLITTING_ALPHAS_SCALES 1";
constexpr const char* HOW_TO_FREEZE =
    "set CSS_ALPHAS_FREEZE_MODE 1, keep the scale factor nearer 1 or raise CSS_FS_PT2MIN";

inline double shower_setting(const std::string& key) {
  return ATOOLS::ToType<double>(ATOOLS::rpa->gen.Variable("CSS_" + key));
}
inline double shower_scale(const Variation& v) { return v.m_showermuR2fac; }
inline MODEL::One_Running_AlphaS& running(const Variation& v) { return *v.p_alphas; }
inline MODEL::One_Running_AlphaS own_running(double alphas_mz, double mz2, int order) {
  return {alphas_mz, mz2, order};
}
inline bool hadronises(SHERPA::Sherpa& sherpa) {
  return sherpa.GetInitHandler()->GetFragmentationHandler()->m_mode != 0;
}
inline bool varies_merging_cut() { return false; }
inline std::pair<double, double> cross_section(SHERPA::Sherpa& sherpa) {
  return {sherpa.TotalXS(), sherpa.TotalErr()};
}

inline void read_weights(ATOOLS::Blob& signal, bool with_shower, std::vector<double>& weights) {
  using namespace SHERPA;
  weights[0] = signal["Weight"]->Get<double>();
  if (weights.size() == 1) return;
  const Variation_Weights& varied = signal["Variation_Weights"]->Get<Variation_Weights>();
  const auto part = with_shower ? Variations_Type::all : Variations_Type::main;
  for (size_t k = 1; k < weights.size(); ++k)
    weights[k] = varied.GetVariationWeightAt(k - 1, part, 0);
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
