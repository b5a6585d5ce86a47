// Recording the trials of Sherpa's Catani-Seymour shower, under a raised overestimate.
#pragma once

#include "CSSHOWER++/Showers/Shower.H"
#include "CSSHOWER++/Showers/Splitting_Function_Base.H"
#include "common.h"
#include "trials.h"

namespace nnrw {

using Kernel = CSSHOWER::Splitting_Function_Base;

inline bool is_strong(const Kernel& kernel) {
  return kernel.Coupling()->AllowsAlternativeCouplingUsage();
}

// The factor on the kernels' overestimate. It drops out of the events' distribution, and keeps
// acceptances away from 1, where q_rej has its pole. Sherpa overestimates the coupling by its value
// at the cutoff, so only soft trials come near 1, and only they are worth the time.
class Overestimate {
 public:
  Overestimate(CSSHOWER::Sudakov& sudakov, double raised) : m_sudakov(sudakov), m_raised(raised) {}

  double factor(const Kernel& kernel) const { return m_soft && may_raise(kernel) ? m_raised : 1; }
  void start_at(double t) { m_soft = t < SOFT * m_sudakov.m_k0sqf; }

  // The veto algorithm has no memory, so it may go on from any trial with another overestimate.
  void go_on_from(double t) {
    if (m_soft) return;
    start_at(t);
    if (!m_soft) return;
    double sum = 0;
    for (size_t i = 0; i < m_sudakov.m_splittings.size(); ++i) {
      Kernel& kernel = *m_sudakov.m_splittings[i];
      if (kernel.m_lastint) kernel.m_lastint *= factor(kernel);
      m_sudakov.m_partint[i] = sum += kernel.m_lastint;
    }
    m_sudakov.m_lastint = sum;
  }

 private:
  // A trial of g -> qq below its threshold is not vetoed: Sherpa ends that dipole's turn. More such
  // trials would mean fewer emissions, so these kernels keep their overestimate.
  bool may_raise(const Kernel& kernel) const {
    const CSSHOWER::SF_Lorentz& splitting = *kernel.Lorentz();
    if (!is_strong(kernel)) return false;
    if (!splitting.FlA().IsGluon() || splitting.FlB().IsGluon()) return true;
#ifdef NNRW_SHERPA3
    if (m_sudakov.m_k0sq_gsplit_fac > 1) return false;
#endif
    return splitting.p_ms->Mass(splitting.FlB()) == 0;
  }

  CSSHOWER::Sudakov& m_sudakov;
  const double m_raised;
  bool m_soft = false;
};

// Takes a kernel's place in the shower.
class RecordedKernel : public Kernel {
 public:
  RecordedKernel(const Kernel& kernel, CSSHOWER::Shower& shower, TrialRecord& record,
                 std::shared_ptr<Overestimate> overestimate)
      : Kernel(kernel), m_shower(shower), m_record(record), m_overestimate(overestimate) {
    p_lf->p_sf = this;
  }

  double OverIntegrated(double zmin, double zmax, double start, double x) override {
    m_overestimate->start_at(start);
    const double factor = m_overestimate->factor(*this);
    const double integral = Kernel::OverIntegrated(zmin, zmax, start, x);
    m_lastint += (factor - 1) * integral;
    return factor * integral;
  }
  double Overestimated(double z, double y) override {
    return m_overestimate->factor(*this) * Kernel::Overestimated(z, y);
  }

  double RejectionWeight(double z, double y, double x, double t, double Q2) override {
    follow_rounds();
    const double acceptance = Kernel::RejectionWeight(z, y, x, t, Q2);
    const int beam = m_type == CSSHOWER::cstp::FF ? -1 : p_lf->m_beam;
    // In a merged event's history, the next step takes over at KtNext and draws again.
    CSSHOWER::Singlet& step = *m_shower.p_actual;
    if (is_strong(*this) && t >= step.KtNext())
      m_record.add({t, m_lastscale, acceptance, false, m_type, beam, x, y, z, p_lf->FlA(),
                    p_lf->FlB(), p_lf->FlSpec(), step.JF() || step.GetSplit()});
    m_overestimate->go_on_from(t);
    return acceptance;
  }

  // The shower asks for this when the kernel's trial takes the lead, and never else.
  int GetCol() const override {
    double t, z, y, phi;
    m_shower.GetSudakov()->GetSplittingParameters(t, z, y, phi);
    follow_rounds();
    m_record.set_leader(t);
    return Kernel::GetCol();
  }

 private:
  // The shower overwrites this pointer at the end of every round, and never reads it.
  void follow_rounds() const {
    auto* const mark = reinterpret_cast<CSSHOWER::Parton*>(&m_record);
    if (std::exchange(m_shower.m_last[2], mark) != mark) m_record.end_round();
  }

  CSSHOWER::Shower& m_shower;
  TrialRecord& m_record;
  const std::shared_ptr<Overestimate> m_overestimate;
};

// Sherpa 2.2 notes the evolution variable as the scale, wherever the kernel took its coupling.
// For g -> qq the scale scheme may choose 2 pq.pq' (0) or the pair's mass (2).
inline void check_scale_is_noted([[maybe_unused]] const Kernel& kernel) {
#ifndef NNRW_SHERPA3
  const int scale = kernel.ScaleScheme(), evolution = shower_setting("EVOLUTION_SCHEME");
  if (scale == 1 || scale == 20) return;
  if (scale == 2 ? evolution == 3 || evolution == 30 : evolution == 1) return;
  refuse("with CSS_EVOLUTION_SCHEME " + text(evolution) + " and CSS_SCALE_SCHEME " + text(scale) +
         ", Sherpa's variation weights are wrong for g -> qq; set CSS_SCALE_SCHEME 1");
#endif
}

// Every round loops over all kernels several times, and three in four need a parton in a beam.
// Without those the events are the same.
inline void drop_initial_state_kernels(CSSHOWER::Sudakov& sudakov) {
  const auto is_idle = [](const Kernel* kernel) {
    return is_strong(*kernel) && kernel->GetType() != CSSHOWER::cstp::FF;
  };
  std::vector<Kernel*>& kernels = sudakov.m_splittings;
  kernels.erase(std::remove_if(kernels.begin(), kernels.end(), is_idle), kernels.end());
  sudakov.m_partint.resize(kernels.size());
}

// From here on the shower fills `record`, and leaves the variations' weights alone.
inline void record_trials(CSSHOWER::Shower& shower, TrialRecord& record, double raised) {
  shower.m_reweight = false;
  const auto overestimate = std::make_shared<Overestimate>(*shower.GetSudakov(), raised);
  for (Kernel*& kernel : shower.GetSudakov()->m_splittings) {
    if (is_strong(*kernel)) {
      if (kernel->EFac() != 1 && kernel->EFac() != 0)  // 0 only switches a splitting off
        refuse(std::string("variation weights are wrong for enhanced splittings; remove ") +
               SHOWER_PREFIX + "ENHANCE");
      check_scale_is_noted(*kernel);
    }
    // The original stays, because clustering still refers to it.
    kernel = new RecordedKernel(*kernel, shower, record, overestimate);
  }
}

}  // namespace nnrw
