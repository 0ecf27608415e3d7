// The entry point for libFuzzer: gives any bytes to the reader that FLAGRACE_READER names. A reader
// may refuse them with an `error`. Anything else that it throws is a finding, as a crash is.

#include <cstdint>
#include <functional>
#include <map>

#include "kernels/model/host/kernel.hpp"
#include "kernels/particle/host/kernel.hpp"
#include "matrix/spec/spec.hpp"
#include "results/data/run_folder.hpp"
#include "results/import/import.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "support/system/environment.hpp"

namespace flagrace {
namespace {

fs::path saved(std::string_view bytes, const char* name) {
  static const scratch_folder folder;
  write_file(folder / name, bytes);
  return folder / name;
}

void print_all(const results::measurements& data) {
  const results::decided_summary tables = results::decide(data);
  for (const char* format : {"console", "json", "html"})
    results::printer_named(format).print(tables);
}

/// The first line is run.json, and the rest samples.jsonl.
void read_run(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\n'), bytes.size());
  saved(bytes.substr(0, end), "run/run.json");
  print_all(results::load_run(saved(bytes.substr(end), "run/samples.jsonl").parent_path()));
}

void prepare(const kernels::kernel& kernel, const fs::path& input) {
  kernel.prepare(input, kernels::settings(kernel.keys), {});
}

const std::map<std::string, std::function<void(std::string_view)>> readers = {
    {"results", [](auto bytes) { print_all(results::load_results({saved(bytes, "result")})); }},
    {"run", read_run},
    {"matrix",
     [](auto bytes) { expand_variants(matrix::load_matrix(saved(bytes, "matrix.toml"))); }},
    {"tracks", [](auto bytes) { prepare(particle::make_kernel(), saved(bytes, "tracks.csv")); }},
    {"events", [](auto bytes) { prepare(particle::make_kernel(), saved(bytes, "events.hepmc3")); }},
    {"model",
     [](auto bytes) { prepare(kernels::model::make_kernel(), saved(bytes, "model.onnx")); }}};

}  // namespace
}  // namespace flagrace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& read = flagrace::readers.at(flagrace::environment_value("FLAGRACE_READER"));
  try {
    read({reinterpret_cast<const char*>(data), size});
  } catch (const flagrace::error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
