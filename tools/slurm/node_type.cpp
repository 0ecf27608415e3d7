#include "tools/slurm/node_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "support/system/machine.hpp"
#include "support/words.hpp"
#include "tools/slurm/queue.hpp"

namespace flagrace::tools {
namespace {

std::string label_of(const strings& options) {
  strings parts;
  for (const char* names : {"--partition -p", "--constraint -C", "--nodelist -w", "--gres"}) {
    const std::string value = sbatch_value(options, names).value_or("");
    if (!value.empty()) parts.push_back(value);
  }
  return join(parts, "+");
}

strings gpu_models() {
  std::set<std::string> models;
  std::error_code no_driver;
  for (const auto& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", no_driver)) {
    for (const std::string& line : split(read_start(gpu.path() / "information"), "\n")) {
      if (line.starts_with("Model:")) models.emplace(trim(line.substr(line.find(':') + 1)));
    }
  }
  return {models.begin(), models.end()};
}

}  // namespace

strings request_labels(const strings& option_sets) {
  strings whole;
  strings brief;
  for (const std::string& text : option_sets) {
    const strings options = split_words(text, "--slurm");
    if (contains(whole, quote_words(options))) {
      throw input_error(fmt::format("--slurm \"{}\" is given twice", text),
                        "give each node type once; --shards sets how many jobs it gets");
    }
    whole.push_back(quote_words(options));
    brief.push_back(label_of(options));
  }
  strings labels = brief;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (std::count(brief.begin(), brief.end(), brief[i]) > 1) labels[i] = whole[i];
  }
  return labels;
}

std::string short_cpu_name(const std::string& name, const std::string& model_number) {
  strings words;
  for (const std::string& word : split(name.substr(0, name.find('@')), " ()")) {
    const bool is_noise = contains(split("r tm intel amd cpu processor", " "), lower(word));
    if (!is_noise && !lower(word).ends_with("-core")) words.push_back(word);
  }
  if (join(words, "").find_first_of("0123456789") == std::string::npos) {
    words.push_back(model_number);
  }
  return join(words, " ");
}

std::string node_type_here(const std::string& label, bool races_gpu) {
  strings parts = {label, short_cpu_name(cpu_name(), cpu_model_number())};
  if (races_gpu) append(parts, gpu_models());
  return std::string(trim(join(parts, " ")));
}

}  // namespace flagrace::tools
