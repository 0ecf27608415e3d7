#pragma once

// Compiles modules, one for each variant and recipe, and keeps them in the cache. A kernel's is a
// shared library for our worker; that of a user's other sources is an ordinary program.

#include <functional>
#include <string>
#include <vector>

#include "matrix/build/cache.hpp"
#include "matrix/build/compiler.hpp"
#include "matrix/spec/spec.hpp"
#include "support/system/progress.hpp"

namespace flagrace::matrix {

struct build_context;
struct built_module;
struct module_request;

/// A folder that `choose --export` wrote, through which one variant is to be built again.
struct exported_build {
  std::string variant;
  fs::path folder;
  /// What its env.sh sets.
  text_map variables;
};

struct build_options {
  /// Empty: the default folder.
  fs::path cache;
  std::uint64_t cache_limit_bytes = default_cache_limit_bytes;
  /// Zero: as many as there are CPUs and memory for.
  int jobs = 0;
  int layouts = 1;
  /// Take only what is already built.
  bool no_build = false;
  /// Build even what this CPU cannot run.
  bool is_for_elsewhere = false;
  /// For each answer of a module that the build has to run, to list or train its workloads.
  double timeout_seconds = 60;
  /// A limit for one call of the compiler, or of the project's build system.
  std::optional<double> step_seconds;
  std::optional<exported_build> exported;
  /// Sees the outcome of every request to `obtain`, as a bundle that is being filled must.
  std::function<void(const module_request&, const build_context&, const built_module&)> on_module;
};

/// The cache that the options name.
inline build_cache open_cache(const build_options& options) {
  return build_cache(options.cache.empty() ? default_cache_folder() : options.cache,
                     options.cache_limit_bytes);
}

/// What every kind of build needs. It outlives the subject that it is given to.
struct build_context {
  const matrix_spec& spec;
  build_options options;
  build_cache& cache;
  progress& report;

  int jobs() const;
  /// The common flags, the variant's own, and its definitions, in the order of the compile line.
  strings written_flags_of(const variant& which) const;
  /// The same as the compiler gets them, which differs only in `-march=native`.
  strings flags_of(const variant& which) const;
  const compiler_probe& probe(const variant& which) const;
  /// The same, widened to cover what its files' own flags allow.
  compiler_probe probe_all_files(const variant& which) const;
  /// What a subject races: the prebuilt modules if the matrix has any, or else those of `compile`.
  std::vector<built_module> obtain(const std::vector<module_request>& requests,
                                   const std::function<std::vector<built_module>()>& compile) const;
};

/// How to build a module, apart from what the variant says.
struct module_recipe {
  std::string name;
  std::vector<fs::path> sources;
  strings compile_arguments;
  /// Those that any other build of the user's sources needs too.
  strings needed_flags;
  strings link_arguments;
  /// An executable gets no flag of ours that changes code.
  bool is_program = false;
  /// For one that is all C: the compiler that links it, where the variant's would add the C++
  /// library.
  fs::path c_linker;
  /// Whether its last source is our harness, which is linked after all else but these libraries.
  /// So a `main` in one of the user's libraries is found before ours.
  bool has_harness = false;
  strings harness_libraries;
  /// Whether the harness becomes a shared object beside the program. Inside it, its code and its
  /// imports would move the user's loops to other addresses, which can change their speed by half.
  bool shares_harness = false;
  /// Whether to ask for C++20 where the variant names no standard.
  bool needs_cxx20 = true;
  /// Files beyond the sources and their headers whose change must rebuild it.
  std::vector<fs::path> other_inputs;
};

struct module_request {
  const variant* which = nullptr;
  module_recipe recipe;
};

/// A link beside a shared module, to a C++ library that its worker must load in place of its own.
inline constexpr const char* newer_library_link = "libstdc++.so.6";

inline constexpr const char* shared_harness = "libflagrace-harness.so";

struct built_module {
  /// Its `machine` and `log` are left for the run to fill in.
  results::build_record record;
  std::string log;
  compiler_probe compiler;
  /// The version of the backend's library, if it has one.
  std::string library_version;
  /// One file per layout. Empty unless it was built.
  std::vector<fs::path> files;
  /// Covers the sources and every header that they include.
  std::string sources_hash;
  /// What flagrace added to the variant's flags, and a build of the user's must add too.
  strings added_flags;
  strings added_libraries;
  /// As in `results::variant_info`. The handover's profile is in the cache.
  strings project_flags;
  std::optional<results::handover> handover;

  bool is_ok() const { return record.outcome == results::status::ok; }
  const fs::path& file(int layout) const {
    return files.at(static_cast<std::size_t>(layout) % files.size());
  }
};

/// One result per request, in order. A module that cannot be built, or cannot run on this CPU, gets
/// a status and a reason, and costs no other. Nothing is compiled that the cache already holds.
std::vector<built_module> build_modules(const std::vector<module_request>& requests,
                                        const build_context& context);

}  // namespace flagrace::matrix
