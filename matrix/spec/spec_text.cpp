#include "matrix/spec/spec.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

node table_of(const auto& pairs) {
  node table;
  for (const auto& [name, value] : pairs) table.set(name, node::of(value));
  return table;
}

void set_unless_empty(node& table, const char* name, const auto& value) {
  if (!value.empty()) table.set(name, node::of(value));
}

strings as_texts(const std::vector<strings>& flag_sets) {
  strings texts;
  for (const strings& flags : flag_sets) texts.push_back(quote_words(flags));
  return texts;
}

}  // namespace

std::string matrix_text(const matrix_spec& spec) {
  node root;
  set_unless_empty(root, "backends", spec.backends);
  set_unless_empty(root, "precisions", spec.precisions);
  set_unless_empty(root, "compilers", spec.compilers);
  set_unless_empty(root, "flags", as_texts(spec.flags));
  set_unless_empty(root, "cuda_flags", as_texts(spec.cuda_flags));
  set_unless_empty(root, "common_flags", quote_words(spec.common_flags));
  set_unless_empty(root, "revisions", spec.revisions);
  set_unless_empty(root, "exclude", spec.exclude);
  if (!spec.baseline_place.empty()) root.set("baseline", node::of(spec.baseline));
  if (spec.pgo) root.set("pgo", node::of("true"));
  if (!spec.search.children.empty()) root.set("search", spec.search);
  if (!spec.kind.is_built_in()) root.set(spec.kind.table, spec.code_with_settings());

  node workloads{.type = node::kind::list};
  for (const workload_spec& workload : spec.workloads) {
    node& entry = workloads.children.emplace_back(table_of(workload.values.given()));
    entry.set("name", node::of(workload.name));
    entry.set("kernel", node::of(workload.kernel->name));
    set_unless_empty(entry, "input", workload.input.string());
  }
  if (!spec.workloads.empty()) root.set("workload", workloads);

  node entries{.type = node::kind::list};
  for (const project_backend& backend : spec.project_backends) {
    node& entry = entries.children.emplace_back();
    entry.set("name", node::of(backend.name));
    set_unless_empty(entry, "defines", backend.defines);
    set_unless_empty(entry, "configure_args", backend.configure_args);
    if (!backend.env.empty()) entry.set("env", table_of(backend.env));
  }
  if (!spec.project_backends.empty()) root.set("backend", entries);
  return to_toml(root) +
         (spec.file_flags.empty() ? "" : "\n\n" + results::file_flags_toml(spec.file_flags));
}

std::string starter_text(const matrix_spec& spec) {
  matrix_spec whole = spec;
  if (whole.flags.empty()) whole.flags = default_flags;
  if (!spec.source) {
    whole.code.set("source", node::of(spec.folder.string()));
    return matrix_text(whole);
  }
  const std::vector<fs::path>& files = spec.source->files;
  whole.code.set("files", node::of(strings(files.begin(), files.end())));
  return "# The program runs in the folder of this file, so copy it to where the program's data "
         "are.\n" +
         matrix_text(whole);
}

}  // namespace flagrace::matrix
