// Writes a run folder of made-up samples, to measure how `flagrace collate` scales:
//
//   make_large_run FOLDER SAMPLES

#include <fmt/core.h>

#include <cstdio>
#include <random>

#include "results/data/run_folder.hpp"
#include "support/error.hpp"

namespace {

using namespace flagrace;
using namespace flagrace::results;

run_info describe_run() {
  run_info info{.name = "large", .machines = {{"node1"}}};
  for (const char* backend : {"scalar", "vc", "xsimd"}) {
    for (const char* flags : {"-O2", "-O2 -msse4.2", "-O3", "-O3 -msse4.2"}) {
      info.variants.push_back({fmt::format("{} g++ {}", backend, flags), backend, "g++", flags});
    }
  }
  info.workloads = {
      {.name = "particle", .item_unit = "event", .main_timer = "ReconstructParticles"}};
  return info;
}

void write_run(const fs::path& folder, double samples) {
  if (fs::exists(folder)) throw input_error(folder.string() + " exists already");
  const run_info info = describe_run();
  write_run_info(folder, info);
  sample_log log(folder / samples_file);
  std::mt19937_64 random(1);
  std::lognormal_distribution<double> noise(0, 0.03);
  sample_record sample{.workload = "particle", .machine = "node1", .items = 40};
  for (; samples > 0; ++sample.block) {
    for (sample.round = 0; sample.round < 6; ++sample.round) {
      double slice_ns = 4e6;
      for (const variant_info& variant : info.variants) {
        slice_ns *= 0.9;
        sample.variant = variant.name;
        for (const char* timer : {"ReconstructParticles", "FindParticles"}) {
          sample.timer = timer;
          sample.real_ns = slice_ns * noise(random);
          sample.cpu_ns = slice_ns * noise(random);
          log.append(sample);
          --samples;
        }
      }
      sample.first_item += sample.items;
    }
    log.append(block_end_record{"particle", "node1", sample.block, 0.2,
                                0.2 * static_cast<double>(sample.block)});
  }
  log.append(run_end_record{"node1"});
}

}  // namespace

int main(int count, char** arguments) {
  try {
    const double samples = count == 3 ? parse_number(arguments[2]).value_or(0) : 0;
    if (!(samples >= 1 && samples <= 1e8)) {
      throw input_error("usage: make_large_run FOLDER SAMPLES, with up to 1e8 samples");
    }
    write_run(arguments[1], samples);
  } catch (const std::exception& problem) {
    fmt::print(stderr, "error: {}\n", problem.what());
    return 2;
  }
}
