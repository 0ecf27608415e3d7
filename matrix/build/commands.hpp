#pragma once

#include "matrix/build/modules.hpp"

namespace flagrace::matrix {

/// The command lines that build one module. flagrace owns them: nothing is added elsewhere.
class module_commands {
 public:
  /// Fills `module` with what is known before building. Usable only if that leaves it `ok`.
  module_commands(const module_request& request, const build_context& context,
                  built_module& module);

  /// Equal for two modules only if they are built the same way by the same compiler.
  const std::string& key() const { return key_; }
  /// What to call the linked file, or the one for a layout.
  std::string file_name(std::optional<int> layout = {}) const;
  const module_recipe& recipe() const { return recipe_; }

  /// Source i becomes an object in `folder`, with its headers listed in `folder/i.d`.
  strings compile(std::size_t source, const fs::path& folder) const;
  /// Only if the recipe shares its harness; comes before `link`.
  strings link_harness(const fs::path& folder) const;
  strings link(const fs::path& folder, const fs::path& output, const fs::path& script = {}) const;

 private:
  void take_lines_from(const exported_build& exported);
  fs::path object(std::size_t source) const;

  module_recipe recipe_;
  std::vector<results::file_flags> file_flags_;
  fs::path launcher_;
  strings compile_;
  strings compile_c_;
  strings link_;
  std::string key_;
  bool uses_nvcc_ = false;
};

}  // namespace flagrace::matrix
