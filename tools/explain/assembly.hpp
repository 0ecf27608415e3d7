#pragma once

// Mixes two compilations of one source file function by function, in the compiler's assembly. Each
// function's code stays as it was compiled, and the file's variables exist once.

#include <functional>
#include <map>
#include <set>

#include "support/text.hpp"

namespace flagrace::tools {

class assembly_pair {
 public:
  /// `keeps_convention` tells whether a static function is called as its declaration says in both.
  /// If not, it cannot be exchanged, and counts as a part of its callers.
  assembly_pair(const std::string& right, const std::string& wrong,
                const std::function<bool(const std::string&)>& keeps_convention);

  /// The functions that can be exchanged and whose code differs, by symbol.
  strings differing() const;
  /// The whole file, with these functions from the wrong side and all else from the right one.
  std::string mixed(const std::set<std::string>& from_wrong) const;

 private:
  struct side {
    explicit side(const std::string& text);

    strings lines;
    /// The line that defines each symbol or label.
    std::map<std::string, std::size_t> defined;
    std::set<std::string> functions;
    std::set<std::string> variables;
    std::set<std::string> globals;
    std::set<std::string> constants;
  };

  /// A function's code, free of the names that the compiler made up.
  std::string code_of(const side& in, const std::string& function, int depth) const;
  void write(const side& from, const std::set<std::string>& from_wrong, std::string& text) const;

  side right_;
  side wrong_;
  /// The symbols that both define, and that are to mean one thing.
  std::set<std::string> shared_;
};

}  // namespace flagrace::tools
