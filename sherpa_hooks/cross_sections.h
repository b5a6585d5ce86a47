// The variations' cross sections, from each event's factors on the nominal's.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

namespace nnrw {

class CrossSections {
 public:
  using Estimate = std::pair<double, double>;  // a value and its error

  void add(double weight, const std::vector<double>& factors) {
    m_sums.resize(1 + factors.size());
    for (size_t k = 0; k < m_sums.size(); ++k) {
      const double varied = weight * (k ? factors[k - 1] : 1);
      m_sums[k].weights += varied;
      m_sums[k].squares += varied * varied;
    }
  }

  // Sherpa's nominal comes first. It is the sum of weights over the number of trials.
  std::vector<Estimate> with(Estimate nominal) const {
    const double trials = m_sums[0].weights / nominal.first;
    std::vector<Estimate> all{nominal};
    for (size_t k = 1; k < m_sums.size(); ++k) {
      const double mean = m_sums[k].weights / trials;
      const double variance = std::max(m_sums[k].squares / trials - mean * mean, 0.);
      all.push_back({mean, std::sqrt(variance / std::max(trials - 1, 1.))});
    }
    return all;
  }

 private:
  struct Sums {
    double weights = 0, squares = 0;
  };
  std::vector<Sums> m_sums;
};

}  // namespace nnrw
