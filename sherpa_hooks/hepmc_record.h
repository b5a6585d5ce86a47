// Sherpa's blobs as a HepMC3 event: every vertex and particle, decayed ones included.
#pragma once

#include <memory>
#include <unordered_map>

#include "ATOOLS/Org/Run_Parameter.H"
#include "ATOOLS/Phys/Blob_List.H"
#include "HepMC3/GenEvent.h"
#include "HepMC3/GenParticle.h"
#include "HepMC3/GenVertex.h"

namespace nnrw {

inline HepMC3::FourVector four_vector(const ATOOLS::Vec4D& p) { return {p[1], p[2], p[3], p[0]}; }

// HepMC's codes: 1 final, 2 decayed, 3 hard process, 4 beam, and above 10 the generator's own.
inline int hepmc_status(const ATOOLS::Particle& particle) {
  using ATOOLS::btp;
  const ATOOLS::Blob *origin = particle.ProductionBlob(), *end = particle.DecayBlob();
  if (particle.Status() == ATOOLS::part_status::documentation) return 20;
  if (!end) return 1;
  if (!origin) return 4;
  if (end->Type() == btp::Hadron_Decay || end->Type() == btp::Hadron_Mixing) return 2;
  return end->Type() == btp::Signal_Process || origin->Type() == btp::Signal_Process ? 3 : 11;
}

// All that Rivet needs of an event to tell whether an analysis suits the run.
inline void add_beams(HepMC3::GenEvent& event) {
  auto& run = ATOOLS::rpa->gen;
  auto vertex = std::make_shared<HepMC3::GenVertex>();
  for (int beam : {0, 1})
    vertex->add_particle_in(std::make_shared<HepMC3::GenParticle>(
        four_vector(run.PBeam(beam)), long(beam ? run.Beam2() : run.Beam1()), 4));
  event.add_vertex(vertex);
}

class Record {
 public:
  void fill(const ATOOLS::Blob_List& blobs, HepMC3::GenEvent& event) {
    event.reserve(m_particles.bucket_count(), blobs.size());
    for (ATOOLS::Blob* blob : blobs) {
      auto vertex = std::make_shared<HepMC3::GenVertex>(four_vector(blob->Position()));
      for (int i = 0; i < blob->NInP(); ++i) {
        const ATOOLS::Particle& in = *blob->InParticle(i);
        if (!closes_loop(in)) vertex->add_particle_in(twin(in));
      }
      for (int i = 0; i < blob->NOutP(); ++i) vertex->add_particle_out(twin(*blob->OutParticle(i)));
      event.add_vertex(vertex);
    }
    m_particles.clear();
  }

 private:
  // One shower blob both feeds the hard process and takes its products. Rivet needs a record
  // without cycles, so the products' way back into the shower is left out.
  static bool closes_loop(const ATOOLS::Particle& particle) {
    const ATOOLS::Blob *origin = particle.ProductionBlob(), *end = particle.DecayBlob();
    if (!origin || !end || end->Type() != ATOOLS::btp::Shower) return false;
    return origin->Type() == ATOOLS::btp::Signal_Process ||
           origin->Type() == ATOOLS::btp::Hard_Decay;
  }

  const HepMC3::GenParticlePtr& twin(const ATOOLS::Particle& particle) {
    HepMC3::GenParticlePtr& found = m_particles[&particle];
    if (!found)
      found = std::make_shared<HepMC3::GenParticle>(
          four_vector(particle.Momentum()), long(particle.Flav()), hepmc_status(particle));
    return found;
  }

  std::unordered_map<const ATOOLS::Particle*, HepMC3::GenParticlePtr> m_particles;
};

}  // namespace nnrw
