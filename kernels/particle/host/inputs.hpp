#pragma once

// The three sources of events. Each returns a finished sample, or throws input_error.

#include <cstdint>
#include <string>

#include "kernels/kernel.hpp"
#include "kernels/particle/host/sample.hpp"
#include "support/files.hpp"

namespace flagrace::particle {

struct input_options {
  input_header search;
  /// How many events to make, or the most to read.
  std::uint64_t events;
  std::uint64_t seed;
  kernels::on_progress report;
};

/// Events in which every channel occurs, with about `multiplicity` tracks each.
sample generate_events(const input_options& options, std::uint64_t multiplicity);

/// Generator events in HepMC3's ASCII format, through the detector model.
sample read_hepmc(const fs::path& path, const input_options& options);
bool starts_like_hepmc(const std::string& start);

/// Measured tracks, one to a row.
sample read_track_csv(const fs::path& path, const input_options& options);
bool starts_like_track_csv(const std::string& start);

}  // namespace flagrace::particle
