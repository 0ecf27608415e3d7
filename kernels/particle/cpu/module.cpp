// The particle kernel for the CPU backends.

#include "../../module.hpp"

#include "finder.hpp"

namespace flagrace::particle {
namespace {

/// A batch ends with the event that takes it past this many tracks, or this many daughters. It is
/// then long beside the reading of a timer, while its daughters still fit the second-level cache.
constexpr std::uint64_t batch_tracks = 32768;
constexpr std::size_t batch_daughters = 2048;
/// Tracks sorted between two looks at the number of daughters.
constexpr std::uint32_t step_tracks = 2048;
/// So many tracks, 8 MB, fit the last-level cache of most processors.
constexpr std::uint32_t cached_tracks = 65536;

class session {
 public:
  session(const flagrace_host& host, const void* input)
      : host_(host), input_(input), sorter_(input_), finder_(input_.header->cuts, store_, found_) {}

  void reconstruct(std::uint64_t first_event, std::uint64_t events, bool writes_output) {
    auto event = static_cast<std::uint32_t>(first_event % input_.header->events);
    while (events > 0) {
      store_.clear();
      found_.clear();
      std::uint64_t tracks = 0;
      while (events > 0 && tracks < batch_tracks && store_.records.size() < batch_daughters) {
        const std::uint32_t end = end_of_step(event, events);
        sorter_.sort(static_cast<std::int32_t>(input_.first_track[event]),
                     static_cast<std::int32_t>(input_.first_track[end]), store_);
        tracks += input_.first_track[end] - input_.first_track[event];
        events -= end - event;
        event = end % input_.header->events;
      }
      store_.fill_lists();
      timed(host_, "FindParticles",
            [&] { finder_.find_all(*input_.header, tracks_from(event, events > 0 ? tracks : 0)); });
      if (writes_output && found_.size() > 0) {
        host_.write_output(found_.begin(), found_.size() * sizeof(candidate));
      }
    }
  }

  void write_output() { reconstruct(0, input_.header->events, true); }

 private:
  /// At most `tracks` tracks, from an event on. Nothing, if the whole input stays in the caches.
  read_ahead tracks_from(std::uint32_t event, std::uint64_t tracks) const {
    if (input_.header->tracks < cached_tracks) return {};
    const auto place = [&](std::uint64_t track) {
      return reinterpret_cast<const char*>(
          input_.blocks + std::min<std::uint64_t>(track, input_.header->tracks) / block_tracks);
    };
    return {place(input_.first_track[event]), place(input_.first_track[event] + tracks)};
  }

  /// One past the last event to sort in one go: at least one, at most `most`, and not wrapping.
  std::uint32_t end_of_step(std::uint32_t event, std::uint64_t most) const {
    const std::uint32_t* starts = input_.first_track;
    const std::uint64_t limit =
        event + std::min<std::uint64_t>(most, input_.header->events - event);
    return static_cast<std::uint32_t>(
        std::lower_bound(starts + event + 1, starts + limit, starts[event] + step_tracks) - starts);
  }

  const flagrace_host& host_;
  input_view input_;
  daughter_store store_;
  arena<candidate> found_;
  track_sorter sorter_;
  finder finder_;
};

constexpr flagrace_module entry_points = {
    .abi_version = flagrace_abi_version,
    .open = [](const flagrace_host* host, const void* input, std::size_t) -> void* {
      return new session(*host, input);
    },
    .close = [](void* self) { delete static_cast<session*>(self); },
    .run =
        [](void* self, std::uint64_t first_item, std::uint64_t items) {
          static_cast<session*>(self)->reconstruct(first_item, items, false);
        },
    .output = [](void* self) { static_cast<session*>(self)->write_output(); },
};

}  // namespace
}  // namespace flagrace::particle

const flagrace_module* flagrace_get_module() { return &flagrace::particle::entry_points; }
