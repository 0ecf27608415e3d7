#include "matrix/spec/spec.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

template <class Value>
std::vector<Value> or_else(const std::vector<Value>& axis, const std::vector<Value>& fallback) {
  return axis.empty() ? fallback : axis;
}

/// Replaces each variant by one for each of `values`.
template <class Value>
void multiply(std::vector<variant>& variants, Value variant::*field,
              const std::vector<Value>& values) {
  if (variants.size() * values.size() > 100 * most_variants) {
    throw input_error(fmt::format("the matrix is far past the limit of {} variants", most_variants),
                      "shorten an axis");
  }
  std::vector<variant> longer;
  for (const variant& before : variants) {
    for (const Value& value : values) longer.emplace_back(before).*field = value;
  }
  variants = std::move(longer);
}

std::vector<variant> variants_of(const std::string& backend_name, const matrix_spec& spec) {
  variant first{.backend_name = backend_name, .backend = find_backend(backend_name)};
  for (const project_backend& entry : spec.project_backends) {
    if (entry.name != backend_name) continue;
    first.defines = entry.defines;
    first.configure_args = entry.configure_args;
    first.env = entry.env;
    // An entry for a lane kernel may add to one of our backends. Any other only shares its name.
    if (!spec.is_lane_kernel() || first.is_peer()) first.backend = nullptr;
  }
  std::vector<variant> variants = {first};
  if (first.is_peer()) return variants;
  variants[0].file_flags = spec.file_flags;

  multiply(variants, &variant::precision, or_else(spec.precisions, {""}));
  multiply(variants, &variant::compiler, or_else(spec.compilers, {spec.default_compiler()}));
  multiply(variants, &variant::flags, or_else(spec.flags, default_flags));
  if (first.is_gpu()) {
    multiply(variants, &variant::cuda_flags, or_else(spec.cuda_flags, {strings()}));
  } else if (spec.pgo) {
    for (variant each : std::vector(variants)) {
      each.pgo = true;
      variants.push_back(each);
    }
  }
  multiply(variants, &variant::revision, or_else(spec.revisions, {""}));
  return variants;
}

strings names_of(const std::vector<variant>& variants) {
  strings names;
  for (const variant& each : variants) names.push_back(each.name);
  return names;
}

}  // namespace

results::variant_info variant::info() const {
  return {.name = name,
          .backend = backend_name,
          .compiler = compiler,
          .flags = quote_words(flags),
          .cuda_flags = quote_words(cuda_flags),
          .revision = revision,
          .pgo = pgo,
          .is_peer = is_peer(),
          .defines = defines,
          .configure_args = configure_args,
          .env = env,
          .gpu = is_gpu(),
          .file_flags = file_flags,
          .precision = precision};
}

std::string variant_name(const variant& which) {
  strings parts = {which.backend_name,
                   which.precision,
                   which.compiler,
                   quote_words(which.flags),
                   quote_words(which.cuda_flags),
                   which.pgo ? "pgo" : "",
                   which.revision.empty() ? "" : '@' + which.revision};
  std::erase(parts, "");
  return join(parts, " ");
}

variant with_file_flags(variant which, const std::vector<results::file_flags>& added) {
  strings files;
  for (const results::file_flags& entry : added) {
    which.file_flags.push_back(entry);
    files.push_back(entry.match);
  }
  if (!added.empty())
    which.name += fmt::format(", but {} in {}", quote_words(added[0].flags), join(files, ", "));
  return which;
}

matrix_spec matrix_spec::narrowed_to(const variant& first,
                                     const std::vector<variant>& others) const {
  matrix_spec narrow = *this;
  narrow.only_variants = {first};
  for (const variant& each : others) {
    if (!contains(names_of(narrow.only_variants), each.name)) narrow.only_variants.push_back(each);
  }
  narrow.baseline = first.name;
  return narrow;
}

matrix_spec matrix_spec::narrowed_to(const std::string& workload) const {
  matrix_spec narrow = *this;
  std::erase_if(narrow.workloads, [&](const workload_spec& each) { return each.name != workload; });
  narrow.asked.workloads = {workload};
  return narrow;
}

std::vector<variant> expand_variants(const matrix_spec& spec) {
  if (!spec.only_variants.empty()) return spec.only_variants;
  const strings backend_names = or_else(
      spec.backends, spec.kind.is_built_in() ? strings{"scalar", "vc", "xsimd"} : strings{""});
  std::vector<variant> variants;
  strings names;
  for (const std::string& backend_name : backend_names) {
    for (variant& each : variants_of(backend_name, spec)) {
      each.name = variant_name(each);
      if (matches_any(spec.exclude, each.name) || contains(names, each.name)) continue;
      names.push_back(each.name);
      variants.push_back(std::move(each));
      if (variants.size() > most_variants) {
        throw input_error(
            fmt::format("{}: more than the limit of {} variants", spec.name, most_variants),
            "shorten an axis, use `exclude`, or let `flagrace search` explore the flags");
      }
    }
  }
  if (variants.empty()) {
    throw input_error(spec.name + ": `exclude` leaves no variant", "loosen its patterns");
  }
  require_matches(spec.asked.variants, names, "--variant");
  std::erase_if(variants, [&](const variant& each) {
    return !spec.asked.variants.empty() && !matches_any(spec.asked.variants, each.name) &&
           each.name != spec.asked.baseline;
  });
  return variants;
}

std::string baseline_of(const matrix_spec& spec, const std::vector<variant>& variants) {
  const strings names = names_of(variants);
  if (contains(names, spec.baseline)) return spec.baseline;
  if (spec.baseline_place.empty()) return names.front();
  throw input_error(
      fmt::format("{}: no variant is called \"{}\"", spec.baseline_place, spec.baseline),
      suggest(spec.baseline, names));
}

}  // namespace flagrace::matrix
