#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "kernels/particle/host/kernel.hpp"
#include "support/error.hpp"
#include "tests/kernels/particle/running.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace particle;

/// Built-in events as a track file without truth.
std::string track_file(const std::string& keys) {
  const auto problem = particle_problem(keys);
  const input_view input(problem->input().data());
  std::string text = "event,pdg,x,y,z,px,py,pz,q,ignored";
  for (int i = 0; i < 21; ++i) text += fmt::format(",c{}", i);
  text += ",pv_x,pv_y,pv_z\n";
  for (std::uint32_t track = 0; track < input.header->tracks; ++track) {
    constexpr int pdg[] = {-211, 211, -321, 321, -2212, 2212};
    const role species = input.species[track];
    text += fmt::format("{},{}", input.event[track], species == no_role ? 11 : pdg[species]);
    for (const auto& row : input.blocks[track / block_tracks].values) {
      text += fmt::format(",{}", row[track % block_tracks]);
    }
    text += '\n';
  }
  return text;
}

/// One event with a K0s and one with a Xi, which a generator without a field lets fly straight.
const std::string hepmc_file = R"(HepMC::Version 3.02.05
HepMC::Asciiv3-START_EVENT_LISTING
E 7 2 5
U GEV MM
P 1 0 2212 0 0 100 100 0.938 4
P 2 0 2212 0 0 -100 100 0.938 4
V -1 0 [1,2]
P 3 -1 310 1 0 0 1.11697 0.497611 2
V -2 0 [3] @ 100 0 0 112
P 4 -2 211 0.5 0.205972 0 0.558484 0.13957 1
P 5 -2 -211 0.5 -0.205972 0 0.558484 0.13957 1
E 8 3 7
U GEV MM
P 1 0 2212 0 0 100 100 0.938 4
P 2 0 2212 0 0 -100 100 0.938 4
V -1 0 [1,2]
P 3 -1 3312 3 0 0 3.27825 1.32171 2
V -2 0 [3] @ 150 0 0 164
P 4 -2 3122 2.5511 0.139 0 2.78786 1.115683 2
V -3 0 [4] @ 277.555 6.95 0 300
P 5 -3 2212 2.157 0.1175 0.1006 2.3573 0.938272 1
P 6 -3 -211 0.3941 0.0215 -0.1006 0.4305 0.13957 1
P 7 -2 -211 0.4489 -0.139 0 0.49021 0.13957 1
HepMC::Asciiv3-END_EVENT_LISTING
)";

class particle_input : public ::testing::Test {
 protected:
  std::unique_ptr<kernels::problem> read(const std::string& bytes, const std::string& keys = "") {
    write_file(path, bytes);
    return particle_problem(keys, path);
  }
  std::string refused(const std::string& bytes) {
    return refusal([&] { read(bytes); });
  }

  scratch_folder folder;
  fs::path path = folder / "in.dat";
};

TEST_F(particle_input, built_in_events_follow_their_seed_count_and_multiplicity) {
  const auto problem = particle_problem("events=400 multiplicity=20");
  EXPECT_EQ(problem->info().items, 400U);
  EXPECT_NEAR(input_view(problem->input().data()).header->tracks / 400.0, 20, 1);
  EXPECT_GT(problem->info().work.at("pair"), 1);
  EXPECT_TRUE(problem->input() == particle_problem("events=400 multiplicity=20")->input());
  EXPECT_FALSE(problem->input() == particle_problem("events=400 multiplicity=20 seed=2")->input());
}

TEST_F(particle_input, impossible_settings_are_refused_at_once) {
  EXPECT_TRUE(has(refusal([] { particle_problem("events=1e7"); }), "limit"));
  EXPECT_TRUE(has(refusal([] { particle_problem("field_kg=0"); }), "too weak"));
  EXPECT_TRUE(has(refusal([] { particle_problem("channels=Lamda"); }), "Lambda"));
}

TEST_F(particle_input, a_track_file_gives_the_candidates_of_the_events_it_was_written_from) {
  const std::string output = output_of(particle_problem("events=10")->input());
  const std::string plain = track_file("events=10");
  const std::string european =
      replaced(replaced(replaced(plain, ",", ";"), ".", ","), "\n", "\r\n");
  for (const std::string& text : {plain, "Run 12\n\n" + replaced(european, "px", "PX")}) {
    const auto problem = read(text);
    EXPECT_TRUE(make_kernel().claims(path));
    EXPECT_TRUE(output_of(problem->input()) == output);
    const kernels::judgement verdict = problem->judge(output);
    EXPECT_GT(figure(verdict, "K0s", "candidates"), 10);
    EXPECT_EQ(figure(verdict, "K0s", "efficiency"), -1);
  }
  EXPECT_EQ(read(plain, "events=3")->info().items, 3U);
}

TEST_F(particle_input, the_rows_of_an_event_need_not_be_adjacent) {
  strings lines = split(track_file("events=10"), "\n");
  const std::size_t size = output_of(read(join(lines, "\n"))->input()).size();
  std::shuffle(lines.begin() + 1, lines.end(), std::mt19937(1));
  EXPECT_EQ(output_of(read(join(lines, "\n"))->input()).size(), size);
}

TEST_F(particle_input, a_bad_track_file_names_the_place) {
  const std::string text = track_file("events=1");
  const auto with_cell = [&](std::size_t column, const char* value) {
    strings lines = split(text, "\n");
    strings cells = split(lines[2], ",");
    cells[column] = value;
    lines[2] = join(cells, ",");
    return refused(join(lines, "\n"));
  };
  EXPECT_TRUE(has(with_cell(2, "abc"), "in.dat:3: column x"));
  EXPECT_TRUE(has(with_cell(5, "nan"), "in.dat:3: column px"));
  EXPECT_TRUE(has(with_cell(10, "-1"), "negative variance"));
  EXPECT_TRUE(has(with_cell(33, "77"), "in.dat:3: event 0 had another primary vertex"));
  EXPECT_TRUE(has(refused(replaced(text, "c20", "c21")), "in.dat:1: no column is named c20"));
  EXPECT_TRUE(has(refused(text.substr(0, text.size() - 100)), "cut short"));
  EXPECT_TRUE(has(refused(text.substr(0, text.find('\n'))), "no event"));
}

TEST_F(particle_input, a_generator_file_is_bent_and_smeared_into_findable_decays) {
  const auto problem = read(hepmc_file, "max_chi2=20 cascade_max_chi2=20 lambda_window_gev=0.02");
  EXPECT_TRUE(make_kernel().claims(path));
  const kernels::judgement verdict = problem->judge(output_of(problem->input()));
  for (const char* name : {"K0s", "Lambda", "Xi"})
    EXPECT_EQ(figure(verdict, name, "true"), 1) << name;
}

TEST_F(particle_input, a_generator_file_reads_the_same_with_other_units_and_line_ends) {
  const std::string plain(read(hepmc_file)->input());
  EXPECT_TRUE(read("\xEF\xBB\xBF" + replaced(hepmc_file, "\n", "\r\n\r\n"))->input() == plain);
  const std::string in_cm = replaced(replaced(hepmc_file, "MM", "CM"), "@ 100", "@ 10");
  EXPECT_TRUE(read(in_cm, "events=1")->input() == read(hepmc_file, "events=1")->input());
}

TEST_F(particle_input, a_bad_generator_file_names_the_place) {
  EXPECT_TRUE(has(refused(replaced(hepmc_file, "2.157", "2.1x7")), "in.dat:21: \"2.1x7\""));
  EXPECT_TRUE(has(refused(replaced(hepmc_file, "[4]", "[40]")), "in.dat:20:"));
  EXPECT_TRUE(has(refused(replaced(hepmc_file, "Asciiv3", "IO_GenEvent")), "HepMC2"));
  const std::string cut = hepmc_file.substr(0, hepmc_file.find("P 6"));
  EXPECT_TRUE(has(refused(cut), "in.dat:21: the file is truncated"));
  EXPECT_TRUE(has(refused(cut), "--set events=1"));
  EXPECT_EQ(read(cut, "events=1")->info().items, 1U);
}

TEST_F(particle_input, a_generator_file_cut_anywhere_is_refused) {
  for (std::size_t size = 0; size < hepmc_file.rfind("G\n"); ++size) {
    EXPECT_TRUE(has(refused(hepmc_file.substr(0, size)), "in.dat")) << size;
  }
}

TEST_F(particle_input, a_damaged_file_is_read_or_refused_and_never_crashes) {
  std::mt19937 random(1);
  const std::string letters = "0123456789-., \n[]@PVEe";
  for (const std::string& sound : {hepmc_file, track_file("events=2 multiplicity=4")}) {
    for (int trial = 0; trial < 400; ++trial) {
      std::string text = sound;
      for (int i = 0; i < 2; ++i) text[random() % text.size()] = letters[random() % letters.size()];
      try {
        const auto problem = read(text);
        const kernels::judgement verdict = problem->judge(output_of(problem->input()));
        EXPECT_TRUE(verdict.is_right) << verdict.reason << '\n' << text;
      } catch (const input_error& problem) {
        EXPECT_TRUE(has(problem.what(), "in.dat"));
      }
    }
  }
}

TEST_F(particle_input, real_generator_events_give_the_known_findable_decays) {
  const fs::path events = shared_path("particle/events/pp200-strange.hepmc3.gz");
  SKIP_WITHOUT(events);
  const auto problem = particle_problem("", events);
  const kernels::judgement verdict = problem->judge(output_of(problem->input()));
  EXPECT_EQ(problem->info().items, 500U);
  EXPECT_EQ(figure(verdict, "K0s", "findable"), 66);
  EXPECT_EQ(figure(verdict, "Lambda", "findable"), 98);
  EXPECT_EQ(figure(verdict, "Xi", "findable"), 10);
  EXPECT_TRUE(has(refused(read_start(events, 50000)), "the gzip data is truncated"));
}

}  // namespace
}  // namespace flagrace::testing
