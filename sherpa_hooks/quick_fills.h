// Rivet searches for a fill's bin once for every weight, which with large analyses takes longer
// than making the event. This does the same sums with one search.
#pragma once

#include <utility>

#include "Rivet/AnalysisHandler.hh"
#include "Rivet/Config/RivetConfig.hh"

namespace nnrw {

class QuickFills {
 public:
#if RIVET_VERSION_CODE / 100 == 401  // it reaches into Rivet, and is checked against this version
  // Takes over the 1D histograms' fills of the event that was just analysed.
  void take_from(Rivet::AnalysisHandler& rivet) {
    if (!std::exchange(m_listed, true))
      for (const auto& object : rivet.getRivetAOs())
        if (auto histogram = std::dynamic_pointer_cast<Histogram>(object.get()))
          m_histograms.push_back(histogram);
    if (rivet._subEventWeights.size() != 1) return;
    const std::valarray<double>& weights = rivet._subEventWeights[0];
    for (const auto& histogram : m_histograms) {
      if (histogram->_evgroup.size() != 1) continue;
      auto& fills = histogram->_evgroup[0]->_fills;
      size_t left = 0;
      for (const auto& fill : fills)
        if (std::isnan(std::get<0>(fill.first)))
          fills[left++] = fill;  // YODA counts these apart
        else
          add(*histogram, std::get<0>(fill.first), fill.second, weights);
      fills.resize(left);
    }
  }

 private:
  using Histogram = Rivet::Multiplexer<YODA::Histo1D>;

  static void add(Histogram& histogram, double x, double factor,
                  const std::valarray<double>& weights) {
    const size_t bin = histogram._persistent[0]->binning().globalIndexAt({x});
    for (size_t k = 0; k < weights.size(); ++k)
      histogram._persistent[k]->_bins[bin].fill({x}, factor * weights[k], 1);
  }

  std::vector<std::shared_ptr<Histogram>> m_histograms;
  bool m_listed = false;
#else
  void take_from(Rivet::AnalysisHandler&) {}
#endif
};

}  // namespace nnrw
