// The weights of all coupling variations at once, from a table of q_acc.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "trials.h"

namespace nnrw {

using Curve = std::function<double(double mu2)>;

class CouplingWeights {
 public:
  // Trials at or below `cutoff` are left unweighted.
  CouplingWeights(const Curve& nominal, const std::vector<Curve>& varied, double low, double high,
                  double cutoff)
      : m_nominal(nominal),
        m_varied(varied),
        m_log_low(std::log(low)),
        m_step(std::log(high / low) / CELLS),
        m_cutoff(cutoff) {
    for (int node = 0; node <= CELLS; ++node) {
      const double mu2 = std::exp(m_log_low + node * m_step), divisor = nominal(mu2);
      for (const Curve& curve : varied) m_excess.push_back(curve(mu2) / divisor - 1);
    }
    for (int cell = 0; cell < CELLS; ++cell)
      for (size_t k = 0; k < varied.size(); ++k)
        if (bends(std::max(cell, 1), k) || bends(std::min(cell + 1, CELLS - 1), k))
          m_kinked[cell].push_back(k);
  }

  std::vector<double> operator()(const std::vector<Trial>& trials) const {
    const size_t count = m_varied.size();
    std::vector<float> weights(count, 1), excess(count);
    for (const Trial& trial : trials) {
      if (trial.scale <= m_cutoff) continue;
      const double position = (std::log(trial.scale) - m_log_low) / m_step;
      const int cell = std::clamp(int(position), 0, CELLS - 1);
      const float share = std::clamp(position - cell, 0., 1.), score = trial.score();
      const float *below = row(cell), *above = row(cell + 1);
      for (size_t k = 0; k < count; ++k) excess[k] = below[k] + share * (above[k] - below[k]);
      for (size_t k : m_kinked[cell])
        excess[k] = m_varied[k](trial.scale) / m_nominal(trial.scale) - 1;
      for (size_t k = 0; k < count; ++k) weights[k] *= 1 + score * excess[k];
    }
    return {weights.begin(), weights.end()};
  }

 private:
  // q_acc is taken as linear in ln mu² within a cell, unless its second difference is larger than
  // this. That happens at its kinks and steps, where the coupling itself is asked.
  static constexpr int CELLS = 4096;
  static constexpr double MAX_BEND = 1e-4;

  const float* row(int node) const { return &m_excess[node * m_varied.size()]; }
  bool bends(int node, size_t k) const {
    return std::abs(row(node - 1)[k] - 2 * row(node)[k] + row(node + 1)[k]) > MAX_BEND;
  }

  const Curve m_nominal;
  const std::vector<Curve> m_varied;
  const double m_log_low, m_step, m_cutoff;
  std::vector<float> m_excess;  // q_acc - 1, node after node
  std::vector<std::vector<size_t>> m_kinked{CELLS};
};

}  // namespace nnrw
