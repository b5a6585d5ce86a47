// The trial emissions that decided an event. Any variation's weight follows from them.
#pragma once

#include <algorithm>
#include <vector>

#include "ATOOLS/Phys/Flavour.H"

namespace nnrw {

// Up to this many cutoffs the hooks raise a shower's overestimate. There the coupling has fallen to
// about a third of what Sherpa overestimates it by.
constexpr double SOFT = 15;

struct Trial {
  double t;           // the evolution variable
  double scale;       // at which the kernel took its coupling and its PDFs
  double acceptance;  // kernel / overestimate
  bool accepted;
  // The arguments of the kernel's PDF ratio. Between final-state partons the beam is -1.
  int dipole_type, beam;
  double x, y, z;
  ATOOLS::Flavour mother, daughter, spectator;
  bool may_veto = false;  // whether an emission there may cost a merged sample the event

  // The likelihood ratio of its outcome, had the kernel been q times as large: q_acc or q_rej.
  // It is 1 + score() * (q - 1).
  double score() const { return accepted ? 1 : -acceptance / (1 - acceptance); }
};

// In each round of the veto algorithm the partons compete, and the highest accepted trial wins.
// Trials below it have no influence on the event, and would only add noise to the weights.
class TrialRecord {
 public:
  void add(const Trial& trial) {
    if (trial.acceptance > 0 && trial.acceptance < 1) m_trials.push_back(trial);
  }
  void set_leader(double t) { m_leader = t; }
  double leader() const { return m_leader; }

  void end_round() {
    const auto round = m_trials.begin() + m_decided;
    const auto lost = [this](const Trial& trial) { return trial.t < m_leader; };
    for (auto trial = round; trial != m_trials.end(); ++trial)
      trial->accepted = trial->t == m_leader;
    m_trials.erase(std::remove_if(round, m_trials.end(), lost), m_trials.end());
    m_decided = m_trials.size();
    m_leader = 0;
  }

  const std::vector<Trial>& finished() {
    end_round();
    return m_trials;
  }
  void clear() {
    m_trials.clear();
    m_leader = m_decided = 0;
  }

 private:
  std::vector<Trial> m_trials;
  size_t m_decided = 0;
  double m_leader = 0;
};

}  // namespace nnrw
