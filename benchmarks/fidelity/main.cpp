// Is a verdict about the program that the user would run? Races programs that were written to break
// a harness, with 2 and with 12 variants, and compares each speedup with that of the same source
// built and run by hand.
//
//   fidelity [NAME...]                          those of programs/; by default, all
//   fidelity --suite NAME FILTER FLAGS FILE...  benchmarks of another project, from its folder

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

#include "benchmarks/measuring.hpp"
#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "support/words.hpp"

namespace flagrace::measuring {
namespace {

/// The same by hand and in the race. It keeps the whole table within half an hour.
const std::string call_length = "--benchmark_min_time=0.1";
constexpr const char* budget = "6s";
constexpr int rounds_by_hand = 8;

struct suite {
  std::string name;
  strings files;
  std::string common_flags;
  /// What half of the variants add.
  std::string alternative = "-DALTERNATIVE";
  std::string filter = ".";

  /// The race of two is between the first and the last.
  strings flag_sets() const {
    strings all;
    for (const char* level : {"-O2", "-O1", "-O3"}) {
      for (const char* target : {"", " -march=native"}) {
        all.push_back(fmt::format("{}{}", level, target));
        all.push_back(fmt::format("{}{} {}", level, target, alternative));
      }
    }
    return all;
  }
};

std::vector<suite> own_suites(const strings& wanted) {
  const std::map<std::string, std::string> alternatives = {
      {"linked_allocator", "-l:libtcmalloc_minimal.so.4"},
      {"stream_l1", "-funroll-loops"},
      {"stream_l3", "-funroll-loops"},
      {"stream_memory", "-funroll-loops"},
      {"late_vectors", "-funroll-loops"},
      {"subnormals", "-ffast-math"},
      {"wide_vectors", "-mprefer-vector-width=512"}};
  std::vector<suite> all;
  for (const auto& entry : fs::directory_iterator(FLAGRACE_PROGRAMS)) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() != ".cpp" || !(wanted.empty() || contains(wanted, name))) continue;
    suite& added =
        all.emplace_back(suite{name, {entry.path()}, name == "openmp_loop" ? "-fopenmp" : ""});
    if (alternatives.contains(name)) added.alternative = alternatives.at(name);
  }
  std::sort(all.begin(), all.end(), [](const suite& a, const suite& b) { return a.name < b.name; });
  return all;
}

class comparison {
 public:
  explicit comparison(suite tested) : suite_(std::move(tested)), flag_sets_(suite_.flag_sets()) {
    std::string files;
    for (const std::string& file : suite_.files)
      files += fmt::format("'{}', ", fs::absolute(file).string());
    write_file(matrix_file_,
               fmt::format("common_flags = '{}'\n[source]\nfiles = [{}]\nrun_args = ['{}']\n",
                           suite_.common_flags, files, call_length));
    std::string lines;
    for (std::size_t i = 0; i < flag_sets_.size(); ++i) {
      lines += fmt::format("{} {} {} -lbenchmark -pthread -o {}\n", quote_words(suite_.files),
                           suite_.common_flags, flag_sets_[i], shell_word(by_hand(i)));
    }
    write_file(scratch_ / "lines", lines);
    must_run({"xargs", "-a", scratch_ / "lines", "-L1", "-P2", "g++"});
    must_run(flagrace("build", flag_sets_));
  }
  comparison(const comparison&) = delete;
  comparison& operator=(const comparison&) = delete;
  ~comparison() { fs::remove(matrix_file_); }

  /// A row for each benchmark and size of race.
  void print() {
    const results::summary two = race({flag_sets_.front(), flag_sets_.back()});
    time_by_hand();
    const results::summary twelve = race(flag_sets_);
    for (std::size_t at = 0; at < two.rankings.size(); ++at) {
      print_row(two, two.rankings[at]);
      print_row(twelve, twelve.rankings.at(at));
    }
    std::fflush(stdout);
  }

 private:
  std::string by_hand(std::size_t i) const { return scratch_ / fmt::format("by-hand-{}", i); }

  strings flagrace(const std::string& command, const strings& flag_sets) const {
    strings all = {FLAGRACE_PROGRAM, command, matrix_file_, "--quiet", "--filter", suite_.filter};
    for (const std::string& flags : flag_sets) append(all, {"--flags", flags});
    return all;
  }

  results::summary race(const strings& flag_sets) const {
    const fs::path out = scratch_ / fmt::format("run-{}", flag_sets.size());
    strings command = flagrace("run", flag_sets);
    append(command, {"--budget", budget, "--out", out, "--strict"});
    must_run(command);
    return results::summarize(results::load_results({out}));
  }

  /// Each program alone, in a new order for each round.
  void time_by_hand() {
    const fs::path out = scratch_ / "by-hand.json";
    std::vector<std::size_t> order(flag_sets_.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 random(1);
    for (int round = 0; round < rounds_by_hand; ++round) {
      std::shuffle(order.begin(), order.end(), random);
      for (const std::size_t i : order) {
        must_run({by_hand(i), call_length, "--benchmark_filter=" + suite_.filter,
                  "--benchmark_out=" + out.string()});
        for (const auto& [key, measured] : results::load_results({out}).measured) {
          hand_ns_[{key.workload, flag_sets_[i]}].push_back(measured.unpaired.at(0).real_ns);
        }
      }
    }
  }

  void print_row(const results::summary& tables, const results::ranking& where) const {
    const std::vector<const results::row*> rows = tables.rows_of(where);
    const std::vector<double>& base = hand_ns_.at({where.workload, flag_sets_[0]});
    int near = 0;
    int overlapping = 0;
    int wrong_signs = 0;
    std::string worst;
    double worst_gap = -1;
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const results::ratio ours = rows[i]->speedup.value_or(results::ratio{NAN});
      const results::ratio hand =
          paired_ratio(base, hand_ns_.at({where.workload, tables.variant(rows[i]->variant).flags}));
      const double gap = std::abs(ours.value / hand.value - 1);
      const bool overlaps = ours.low <= hand.high && hand.low <= ours.high;
      near += gap <= 0.05 ? 1 : 0;
      overlapping += gap > 0.05 && overlaps ? 1 : 0;
      const bool is_wrong = (rows[i]->verdict == results::verdict::faster && hand.high < 1.0) ||
                            (rows[i]->verdict == results::verdict::slower && hand.low > 1.0);
      wrong_signs += is_wrong ? 1 : 0;
      if (gap > 0.05 && !overlaps) {
        fmt::print(stderr, "missed: {}, {}: {} against {} by hand\n", where.workload,
                   rows[i]->variant, results::gain_text(ours), results::gain_text(hand));
      }
      if (gap <= worst_gap) continue;
      worst_gap = gap;
      worst = fmt::format("{:.2f}x | {:.2f}x", ours.value, hand.value);
    }
    const results::method_record method = where.method.value_or(results::method_record());
    fmt::print(stderr, "{}: {}\n", where.workload, method.reason);
    fmt::print("| {} | {} | {} | {:.2f} | {} | {} | {} | {} | {} |\n", where.workload, rows.size(),
               results::name_of(method.method),
               rows[0]->real_ns.value_or(results::spread()).mean / results::moments_of(base).mean,
               near, overlapping, static_cast<int>(rows.size()) - 1 - near - overlapping,
               wrong_signs, worst);
  }

  suite suite_;
  strings flag_sets_;
  scratch_folder scratch_;
  /// In the current folder, where a suite's benchmarks look for their data.
  fs::path matrix_file_ = fs::absolute("fidelity-" + suite_.name + ".toml");
  /// By benchmark and flags.
  std::map<std::pair<std::string, std::string>, std::vector<double>> hand_ns_;
};

void measure(const strings& arguments) {
  const bool is_foreign = arguments.size() > 4 && arguments[0] == "--suite";
  const std::vector<suite> suites =
      is_foreign ? std::vector<suite>{{arguments[1],
                                       {arguments.begin() + 4, arguments.end()},
                                       arguments[3],
                                       "-funroll-loops",
                                       arguments[2]}}
                 : own_suites(arguments);
  if (suites.empty()) throw error("usage: fidelity [NAME...] | --suite NAME FILTER FLAGS FILE...");
  fmt::print(
      "| benchmark | variants | method | baseline's time over that by hand | within 5% | else "
      "intervals meet | missed | wrong signs | furthest off | by hand |\n"
      "|---|---|---|---|---|---|---|---|---|---|\n");
  for (const suite& each : suites) comparison(each).print();
}

}  // namespace
}  // namespace flagrace::measuring

int main(int argc, char** argv) {
  return flagrace::measuring::run_main(argc, argv, flagrace::measuring::measure);
}
