// HepMC3's reader takes a malformed number for zero and cannot say where a file went wrong. So
// the lines are checked here, and the library is handed one sound event at a time.

#include <HepMC3/GenEvent.h>
#include <HepMC3/GenParticle.h>
#include <HepMC3/GenVertex.h>
#include <HepMC3/ReaderAscii.h>
#include <HepMC3/Setup.h>
#include <fmt/core.h>

#include <set>
#include <sstream>

#include "kernels/particle/host/detector.hpp"
#include "kernels/particle/host/gzip.hpp"
#include "kernels/particle/host/inputs.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace flagrace::particle {
namespace {

/// Splits a file into the text of its events, keeping only what describes particles.
class event_splitter {
 public:
  event_splitter(const fs::path& path, const kernels::on_progress& report)
      : name_(path.string()), file_(path, report) {}

  /// False after the last event.
  bool next(HepMC3::GenEvent& event) {
    while (words_.empty() || words_[0] != "E") {
      if (!words_.empty() && contains("PVU", words_[0])) refuse("this line is outside any event");
      if (!read_line()) {
        if (is_listing_open_) refuse_cut_short("the closing END_EVENT_LISTING line is missing");
        return false;
      }
    }
    const std::size_t first_line = file_.line();
    start_event();
    bool has_more = false;
    while ((has_more = read_line()) && words_[0] != "E" && is_listing_open_) add_line();
    if (particles_ != declared_particles_ || vertices_.size() != declared_vertices_) {
      const std::string counts = fmt::format(
          "the event of line {} has {} of its {} particles and {} of its {} vertices", first_line,
          particles_, declared_particles_, vertices_.size(), declared_vertices_);
      if (!has_more) refuse_cut_short(counts);
      refuse(counts);
    }
    std::istringstream stream(text_);
    HepMC3::ReaderAscii reader(stream);
    if (!reader.read_event(event) || event.particles().size() != declared_particles_) {
      refuse(fmt::format("the HepMC3 library cannot read the event of line {}", first_line));
    }
    ++complete_events_;
    return true;
  }

 private:
  [[noreturn]] void refuse(const std::string& problem, std::string remedy = {}) const {
    if (remedy.empty()) remedy = "write the file again";
    if (complete_events_ > 0) {
      remedy +=
          fmt::format(", or use the events before this with --set events={}", complete_events_);
    }
    throw input_error(fmt::format("{}:{}: {}", name_, file_.line(), problem), remedy);
  }

  [[noreturn]] void refuse_cut_short(const std::string& sign) const {
    refuse("the file is truncated: " + sign);
  }

  /// Reads the next line that is not blank into `words_`.
  bool read_line() {
    words_.clear();
    std::string_view line;
    while (words_.empty()) {
      if (!file_.next_line(line)) return false;
      if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
      words_ = split(line, " \t");
    }
    if (contains(words_[0], "IO_GenEvent")) {
      refuse("this is HepMC2's format", "convert it to HepMC3's Asciiv3 format");
    }
    if (contains(words_[0], "START_EVENT_LISTING")) is_listing_open_ = true;
    if (contains(words_[0], "END_EVENT_LISTING")) is_listing_open_ = false;
    return true;
  }

  double number(std::string_view word, double most = 1e30) const {
    const auto value = parse_number(word);
    if (!value || !(std::abs(*value) <= most)) {
      refuse(
          fmt::format("\"{}\" is not a number that can stand here", printable(word.substr(0, 40))));
    }
    return *value;
  }

  std::int64_t whole(std::string_view word, double least = -2e9, double most = 2e9) const {
    const double value = number(word);
    if (value < least || value > most || word.find_first_of(".eE") != std::string_view::npos) {
      refuse(fmt::format("{} is not a whole number from {} to {}", word, least, most));
    }
    return static_cast<std::int64_t>(value);
  }

  /// `count` words, and perhaps a position.
  void expect_words(std::size_t count, bool may_have_position) const {
    const bool has_position =
        may_have_position && words_.size() == count + 5 && words_[count] == "@";
    if (words_.size() != count && !has_position) {
      refuse(fmt::format("this {} line is truncated or malformed: it has {} values", words_[0],
                         words_.size() - 1));
    }
    for (std::size_t i = count + 1; i < words_.size(); ++i) number(words_[i]);
  }

  void start_event() {
    expect_words(4, true);
    whole(words_[1]);
    declared_vertices_ = static_cast<std::size_t>(whole(words_[2], 0));
    declared_particles_ = static_cast<std::size_t>(whole(words_[3], 0));
    is_listing_open_ = true;
    particles_ = 0;
    vertices_.clear();
    decayed_.clear();
    text_ = join(words_, " ") + '\n';
  }

  void add_line() {
    const std::string& kind = words_[0];
    if (kind == "P") {
      check_particle();
    } else if (kind == "V") {
      check_vertex();
    } else if (kind == "U") {
      expect_words(3, false);
      if (!contains(strings{"GEV", "MEV"}, words_[1]) ||
          !contains(strings{"MM", "CM"}, words_[2])) {
        refuse("unknown units", "use GEV or MEV, and MM or CM");
      }
    } else if (contains("AWTN", kind) || kind.starts_with('#')) {
      return;
    } else {
      refuse(fmt::format("no HepMC3 line starts with \"{}\"", printable(kind.substr(0, 40))));
    }
    text_ += join(words_, " ") + '\n';
  }

  void check_particle() {
    expect_words(10, false);
    if (whole(words_[1]) != static_cast<std::int64_t>(++particles_)) {
      refuse(fmt::format("particle {} stands where particle {} should", words_[1], particles_));
    }
    const std::int64_t origin = whole(words_[2], -static_cast<double>(declared_vertices_),
                                      static_cast<double>(particles_ - 1));
    // Naming a parent in place of a vertex implies a vertex.
    if (origin > 0 && decayed_.insert(origin).second) vertices_.insert(origin);
    whole(words_[3]);
    for (std::size_t i = 4; i < 9; ++i) number(words_[i], 1e12);
    whole(words_[9]);
  }

  void check_vertex() {
    // Some writers leave out the list of a vertex that nothing enters.
    if (words_.size() == 3 || (words_.size() > 3 && words_[3] == "@")) {
      words_.insert(words_.begin() + 3, "[]");
    }
    expect_words(4, true);
    if (!vertices_.insert(whole(words_[1], -static_cast<double>(declared_vertices_), -1)).second) {
      refuse(fmt::format("vertex {} stands twice", words_[1]));
    }
    whole(words_[2]);
    if (!words_[3].starts_with('[') || !words_[3].ends_with(']')) {
      refuse("the vertex's list of particles is truncated or malformed");
    }
    for (const std::string& id : split(words_[3], "[,]")) {
      decayed_.insert(whole(id, 0, static_cast<double>(declared_particles_)));
    }
  }

  std::string name_;
  gzip_reader file_;
  strings words_;
  std::string text_;
  bool is_listing_open_ = false;
  std::size_t complete_events_ = 0;
  std::size_t declared_particles_ = 0;
  std::size_t declared_vertices_ = 0;
  std::size_t particles_ = 0;
  std::set<std::int64_t> vertices_;
  std::set<std::int64_t> decayed_;
};

point spatial(const HepMC3::FourVector& four) { return {{four.x(), four.y(), four.z()}}; }

std::vector<track> tracks_of(const HepMC3::GenEvent& event, const parameters& setup,
                             random_source& random) {
  constexpr int final_status = 1;
  constexpr int beam_status = 4;
  const double to_cm = event.length_unit() == HepMC3::Units::MM ? 0.1 : 1;
  const double to_gev = event.momentum_unit() == HepMC3::Units::MEV ? 0.001 : 1;
  const point origin = spatial(event.event_pos()) * to_cm;
  std::optional<point> primary_vertex;
  std::vector<generated> particles;
  for (const auto& source : event.particles()) {
    generated particle = {source->pid(), -1, source->status() == final_status, origin,
                          spatial(source->momentum()) * to_gev};
    bool is_from_beam = false;
    if (const auto vertex = source->production_vertex()) {
      const auto& parents = vertex->particles_in();
      if (!parents.empty() && parents[0]->id() < source->id()) {
        const int parent = parents[0]->id() - 1;
        is_from_beam = parents[0]->status() == beam_status;
        particle.birth = particles[static_cast<std::size_t>(parent)].birth;
        if (parents.size() == 1 && !is_from_beam) particle.parent = parent;
      }
      if (vertex->has_set_position()) particle.birth = spatial(vertex->position()) * to_cm;
    }
    if (is_from_beam && !primary_vertex) primary_vertex = particle.birth;
    particles.push_back(particle);
  }
  return measure(particles, primary_vertex.value_or(origin), setup, random);
}

}  // namespace

bool starts_like_hepmc(const std::string& start) { return contains(start, "HepMC::"); }

sample read_hepmc(const fs::path& path, const input_options& options) {
  // The library's warnings would go to standard output, which is for results.
  HepMC3::Setup::set_print_errors(false);
  HepMC3::Setup::set_print_warnings(false);
  HepMC3::Setup::set_debug_level(0);
  sample events(options.search, truth_level::full, path.string());
  random_source random(options.seed);
  event_splitter file(path, options.report);
  while (events.events() < options.events) {
    HepMC3::GenEvent event;
    if (!file.next(event)) break;
    events.add_event(event.event_number(), tracks_of(event, options.search.cuts, random));
  }
  events.finish();
  return events;
}

}  // namespace flagrace::particle
