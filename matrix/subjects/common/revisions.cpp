#include "matrix/subjects/common/revisions.hpp"

#include <fmt/core.h>

#include <map>

#include "support/error.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// Runs git on the repository of `folder`, even from within a hook of another, and with nothing
/// switched on that would write to it or leave files out.
program_result git(const fs::path& folder, const strings& arguments, const fs::path& index = {}) {
  if (!find_program("git")) throw input_error("`revisions` needs git", "install it");
  program call{split("env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE LC_ALL=C", " "), folder};
  if (!index.empty()) call.arguments.push_back("GIT_INDEX_FILE=" + index.string());
  append(call.arguments, split("git --no-optional-locks -c core.sparseCheckout=false "
                               "-c core.splitIndex=false -c core.hooksPath=/dev/null",
                               " "));
  append(call.arguments, arguments);
  return run_program(call);
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

/// The top folder of the working tree that holds `path`; empty if there is none.
fs::path repository_of(fs::path path) {
  while (!fs::is_directory(path)) path = path.parent_path();
  const program_result top = git(path, {"rev-parse", "--show-toplevel"});
  return top.is_success() ? fs::canonical(first_line(top.out)) : fs::path();
}

[[noreturn]] void refuse_outside_git(const fs::path& path) {
  throw input_error(fmt::format("`revisions`: {} is not in a git repository", path.string()),
                    "drop `revisions`, or see what `git status` says there");
}

/// Asks once, so that a commit made during a run cannot move a revision.
const std::string& commit_in(const fs::path& repository, const std::string& revision) {
  static std::map<std::pair<fs::path, std::string>, std::string> known;
  std::string& commit = known[{repository, revision}];
  if (!commit.empty()) return commit;
  const program_result found =
      git(repository, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!found.is_success()) {
    strings names = split(git(repository, {"for-each-ref", "--format=%(refname:short)"}).out, "\n");
    names.emplace_back("HEAD");
    throw input_error(
        fmt::format("`revisions`: {} has no revision \"{}\"", repository.string(), revision),
        suggest(revision, names) + " (a shallow clone may need `git fetch` first)");
  }
  return commit = first_line(found.out);
}

/// Writes a commit's files, and those of its submodules, through an index of our own. Unlike
/// `git archive`, this keeps files marked export-ignore, as benchmarks often are.
void export_commit(const fs::path& repository, const std::string& commit, const fs::path& into,
                   const fs::path& index, progress& report) {
  const auto run = [&](const strings& arguments) {
    const program_result result = git(repository, arguments, index);
    if (result.is_success()) return result.out;
    throw error(fmt::format("cannot export {} of {}: {}", commit, repository.string(),
                            result.err.empty() ? result.problem : first_line(result.err)));
  };
  fs::create_directories(into);
  fs::remove(index);
  run({"read-tree", commit});
  run({"checkout-index", "--all", "--force", "--prefix=" + into.string() + '/'});

  // A submodule's entry reads `160000 commit <id>\t<path>`.
  for (const std::string& entry : split(run({"ls-tree", "-rz", commit}), {"\0", 1})) {
    if (!entry.starts_with("160000 ")) continue;
    const std::string id = split(entry, " \t").at(2);
    const fs::path inner = entry.substr(entry.find('\t') + 1);
    if (fs::exists(repository / inner / ".git") &&
        git(repository / inner, {"cat-file", "-e", id}).is_success()) {
      export_commit(repository / inner, id, into / inner, index, report);
    } else {
      report.warn(fmt::format("the submodule {} is left empty: {:.12} is not fetched there",
                              inner.string(), id));
    }
  }
}

/// The repository whose revisions say what `path` holds; empty if the path is outside them all.
fs::path repository_behind(const fs::path& path, const build_context& context) {
  fs::path repository = repository_of(path);
  const fs::path own = repository_of(context.spec.folder);
  if (repository.empty() && own.empty()) refuse_outside_git(path);
  // A path in a submodule follows the commit that the matrix's own repository names for it.
  for (fs::path outer = repository; !outer.empty() && repository != own;) {
    outer = first_line(git(outer, {"rev-parse", "--show-superproject-working-tree"}).out);
    if (!outer.empty() && outer == own) repository = own;
  }
  return repository;
}

}  // namespace

std::string commit_of(const std::string& revision, const build_context& context) {
  const matrix_spec& spec = context.spec;
  if (revision.empty() || spec.kind.is_built_in() || spec.asked.prebuilt) return {};
  const fs::path code =
      spec.source ? spec.source->files[0] : spec.folder / spec.code_with_settings().text("source");
  return commit_in(repository_behind(fs::weakly_canonical(code), context), revision);
}

fs::path checkout_for(const variant& which, const fs::path& path_in_working_tree,
                      const build_context& context) {
  if (which.revision.empty()) return path_in_working_tree;
  const fs::path path = fs::weakly_canonical(context.spec.folder / path_in_working_tree);
  const fs::path repository = repository_behind(path, context);
  if (repository.empty()) return path_in_working_tree;

  const std::string& commit = commit_in(repository, which.revision);
  const fs::path entry = context.cache.entry("revision", commit);
  file_lock lock(entry / "lock");
  lock.lock();
  if (!fs::exists(entry / "tree")) {
    context.report.detail(fmt::format("exporting {} ({:.12})", which.revision, commit));
    const scratch_folder unfinished(entry);
    export_commit(repository, commit, unfinished / "tree", unfinished / "index", context.report);
    fs::rename(unfinished / "tree", entry / "tree");
  }
  return path == repository ? entry / "tree" : entry / "tree" / path.lexically_relative(repository);
}

void require_revisions(const fs::path& path_in_working_tree, const build_context& context) {
  const strings& revisions = context.spec.revisions;
  if (revisions.empty()) return;
  const fs::path path = fs::weakly_canonical(context.spec.folder / path_in_working_tree);
  const fs::path repository = repository_of(path);
  if (repository.empty()) refuse_outside_git(path);
  for (const std::string& revision : revisions) {
    if (revision.empty()) continue;
    context.report.say(fmt::format("@{} is {:.12}", revision, commit_in(repository, revision)));
  }
  if (!contains(revisions, "") &&
      !git(repository, {"status", "--porcelain", "--untracked-files=no"}).out.empty()) {
    context.report.warn(R"(uncommitted changes are not raced; add "" to `revisions` for them)");
  }
}

}  // namespace flagrace::matrix
