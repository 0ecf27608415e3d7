// The built-in kernels, from the command line to the tables.

#include <fmt/core.h>

#include "support/words.hpp"
#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

using results::status;

class command_line : public ::testing::Test {
 protected:
  outcome flagrace(const std::string& arguments) const {
    return run_flagrace(split_words(arguments), folder.path());
  }

  scratch_folder folder;
};
using slow_command_line = command_line;

TEST_F(command_line, a_switch_can_be_given_as_off_and_an_option_takes_one_value_each_time) {
  write_file(folder / "m.toml",
             "flags = ['-O2']\ncommand.run = 'test $V = a'\n"
             "backend = [{name = 'a', env.V = 'a'}, {name = 'b', env.V = 'b'}]");
  for (const auto& [option, status] :
       {std::pair("--strict=0", 0), {"--strict=false", 0}, {"--strict=1", 1}, {"--strict", 1}}) {
    EXPECT_TRUE(exits_with(status, flagrace(fmt::format("run {} m.toml --budget 1ms", option))));
  }
  EXPECT_EQ(flagrace("list variants --flags '' --flags [a,b] --backend b m.toml").out,
            "b g++\nb g++ '[a,b]'\n");
  EXPECT_TRUE(exits_with(0, flagrace("run m.toml --timeout '' --budget 9h --budget 1ms")));
}

TEST_F(command_line, a_run_feeds_every_printer_and_collate_gives_the_same_bytes) {
  const std::string arguments =
      "quick --backend scalar --backend xsimd --workload particle --budget 1s ";
  const outcome run = flagrace(
      "run " + arguments +
      "--out r --meta site=a --md t.md --csv t.csv --json t.json --txt t.txt --html t.html");
  ASSERT_TRUE(exits_with(0, run));
  for (const char* part :
       {"ReconstructParticles", "FindParticles", "stdev", "cpu", "g++", "flagrace run quick"}) {
    EXPECT_TRUE(has(run.out, part));
  }
  EXPECT_TRUE(has(run.err, "stored in r"));
  EXPECT_EQ(flagrace("collate r").out, run.out);
  for (const std::string format : {"md", "csv", "json", "txt", "html"}) {
    const std::string text = read_file(folder / ("t." + format));
    EXPECT_EQ(flagrace("collate r --format " + format).out, text) << format;
    EXPECT_EQ(read_file(folder / "r" / ("report." + format)), text) << format;
  }
  EXPECT_TRUE(has(read_file(folder / "t.txt"), "Average CP Time for FindParticles: "));
  const results::row row = row_of(tables_of(folder / "r"), "xsimd g++ -O3 -march=native");
  EXPECT_TRUE(row.checked);
  EXPECT_GE(row.blocks, 10U);
  EXPECT_TRUE(row.speedup.value().low.has_value());

  const outcome again = flagrace("run " + arguments + "--verbose");
  EXPECT_TRUE(has(again.err, "nothing to compile"));
  EXPECT_FALSE(has(again.err, "g++ -DNDEBUG"));
  EXPECT_TRUE(has(again.err, "stored in flagrace-runs/"));

  const std::string stored = read_file(folder / "r/samples.jsonl");
  EXPECT_TRUE(exits_with(2, flagrace("run " + arguments + "--out r")));
  const outcome changed = flagrace("run " + arguments + "--out r --resume --set seed=99");
  EXPECT_TRUE(
      has(changed.err + flagrace("run " + arguments + "--out r --resume --set tolerance=9").err,
          "the input changed"));
  EXPECT_EQ(read_file(folder / "r/samples.jsonl"), stored);
}

TEST_F(command_line, a_miscomputing_variant_is_wrong_and_left_unranked) {
  write_file(folder / "skew.hpp", "#define __builtin_sqrtf(x) __builtin_sqrtf(1.01F * (x))\n");
  const std::string wrong = "scalar g++ -O0 -include skew.hpp";
  const std::string arguments =
      "quick --backend scalar --flags '-O0 -include skew.hpp' --flags -O2 "
      "--flags -fno-such-flag --workload 'particle*' --set events=32 ";
  const outcome run = flagrace("run " + arguments + "--budget 0.1s --out r --strict");
  EXPECT_TRUE(exits_with(1, run));
  const results::summary tables = tables_of(folder / "r");
  EXPECT_EQ(row_of(tables, wrong).outcome, status::wrong);
  EXPECT_FALSE(row_of(tables, wrong).reason.empty());
  EXPECT_FALSE(row_of(tables, wrong).real_ns || row_of(tables, wrong).speedup);
  EXPECT_EQ(tables.rankings.at(0).leaders, strings{"scalar g++ -O2"});
  EXPECT_EQ(tables.rankings[0].replaced_baseline, wrong);
  const results::row rejected = row_of(tables, "scalar g++ -fno-such-flag");
  EXPECT_EQ(rejected.outcome, status::failed);
  EXPECT_TRUE(has(read_file(folder / "r" / rejected.log), "unrecognized"));

  EXPECT_TRUE(exits_with(0, flagrace("run " + arguments + "--budget 0.1s --quiet")));
  EXPECT_TRUE(exits_with(1, flagrace("run " + arguments + "--variant '*skew*'")));
  EXPECT_TRUE(exits_with(1, flagrace("check " + arguments)));
}

TEST_F(command_line, check_prints_the_physics_and_dumps_each_output) {
  const outcome check = flagrace("check quick --backend xsimd --dump out --quiet");
  ASSERT_TRUE(exits_with(0, check));
  for (const char* part : {"efficiency", "purity", "width", "K0s", "phi"})
    EXPECT_TRUE(has(check.out, part));
  EXPECT_EQ(check.err, "");
  const std::string variant = file_safe("xsimd g++ -O3 -march=native");
  EXPECT_TRUE(read_file(folder / "out/particle" / variant / "candidates.csv")
                  .starts_with("event,pdg,x,y,z,px,py,pz,mass,mass_err,chi2,ndf,tracks\n"));
  EXPECT_TRUE(fs::exists(folder / "out/model" / variant / "output_0.pb"));
  EXPECT_FALSE(fs::exists(folder / "flagrace-runs"));
}

TEST_F(command_line, a_model_is_timed_by_phase_by_layer_and_by_frame) {
  ASSERT_TRUE(
      exits_with(0, flagrace("run quick --backend xsimd --workload model --budget 0.5s --out r "
                             "--set layers=true --set frame_budget=250us")));
  const results::summary tables = tables_of(folder / "r");
  const results::ranking& ranking = tables.rankings.at(0);
  for (const char* phase :
       {"load", "session creation", "first bind", "bind", "first evaluate", "evaluate"}) {
    const results::row& row = *tables.rows_of(ranking, phase).at(0);
    EXPECT_GT(row.real_ns.value().mean, 0) << phase;
    EXPECT_GE(row.samples, 3U) << phase;
    EXPECT_TRUE(row.memory.working_set_bytes && !row.memory.dedicated_bytes && !row.gpu_ns)
        << phase;
  }
  EXPECT_TRUE(ranking.timers.back().starts_with("layer/"));
  EXPECT_GE(tables.rows_of(ranking).at(0)->frames.value().real_ns.size(), 10U);
  EXPECT_TRUE(has(flagrace("collate r --format frames-csv").out, "# frame_count="));
  for (int i = 0; i < 2; ++i)
    EXPECT_TRUE(exits_with(0, flagrace("collate r --format phases-csv -o p.csv --append")));
  EXPECT_EQ(split(read_file(folder / "p.csv"), "\n").size(), 3U);
}

TEST_F(command_line, bad_usage_exits_2_with_a_remedy_and_leaves_nothing_behind) {
  write_file(
      folder / "torn.hepmc3",
      "HepMC::Version 3.03.01\nHepMC::Asciiv3-START_EVENT_LISTING\nE 0 1 5\nU GEV MM\nP 1 0 22");
  const std::pair<const char*, const char*> cases[] = {
      {"rnu quick", "did you mean \"run\""},
      {"run quik", "did you mean \"quick\""},
      {"run quick --backend xsmid", "did you mean \"xsimd\""},
      {"run quick --budgte 1s", "did you mean \"--budget\""},
      {"run quick --set evnts=3", "did you mean \"events\""},
      {"run quick --flags -O3 -march=native", "quote a value"},
      {"run quick --budget soon", "30s"},
      {"run quick --jobs 0", "from 1"},
      {"run quick --resume", "--out"},
      {"run", "MATRIX"},
      {"run torn.hepmc3", "--input torn.hepmc3"},
      {"run quick --input torn.hepmc3", "torn.hepmc3:"},
      {"run quick --out .", "neither an empty folder nor a run"},
      {"collate absent", "absent"},
      {"list preset", "did you mean \"presets\""},
  };
  for (const auto& [arguments, part] : cases) {
    const outcome result = flagrace(arguments);
    EXPECT_TRUE(exits_with(2, result)) << arguments;
    EXPECT_TRUE(has(result.err, part));
    EXPECT_EQ(result.out, "");
  }
  EXPECT_FALSE(fs::exists(folder / "flagrace-runs"));
}

TEST_F(command_line, list_shows_presets_backends_keys_and_variants) {
  EXPECT_TRUE(has(flagrace("list presets").out, "kfparticle"));
  EXPECT_TRUE(has(flagrace("list backends").out, "stdsimd"));
  EXPECT_TRUE(has(flagrace("list keys").out, "frame_budget"));
  EXPECT_EQ(flagrace("list variants quick --backend vc --flags '' --flags '-O1 -DA=[1,2]'").out,
            "vc g++\nvc g++ -O1 '-DA=[1,2]'\n");
}

TEST_F(slow_command_line, doctor_measures_the_noise_and_changes_nothing) {
  program doctor = flagrace_program({"doctor", "--budget", "0.5s"}, folder.path());
  doctor.environment = {
      {"HOME", folder.path()}, {"XDG_CACHE_HOME", folder.path()}, {"TMPDIR", folder.path()}};
  const outcome result = run_flagrace(doctor);
  EXPECT_TRUE(exits_with(0, result));
  for (const char* part : {"g++", "xsimd", "instructions", "GPU", "perf", "governor", "turbo",
                           "SMT", "load", "identical builds differ by"}) {
    EXPECT_TRUE(has(result.out, part));
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(slow_command_line, the_standard_preset_times_all_twelve_cpu_variants_on_real_events) {
  const fs::path events = shared_path("particle/events/auau200.hepmc3.gz");
  SKIP_WITHOUT(events);
  const outcome run =
      flagrace("run standard --budget 1s --out r --strict --variant '[svx]*' --input " +
               quote_words({events}));
  ASSERT_TRUE(exits_with(0, run));
  const results::summary tables = tables_of(folder / "r");
  for (const char* timer : {"ReconstructParticles", "FindParticles"}) {
    const auto rows = tables.rows_of(tables.rankings.at(0), timer);
    EXPECT_EQ(rows.size(), 12U);
    for (const results::row* row : rows)
      EXPECT_TRUE(row->checked && row->real_ns && row->cpu_ns) << row->variant;
  }
  EXPECT_EQ(flagrace("collate r").out, run.out);
}

}  // namespace
}  // namespace flagrace::testing
