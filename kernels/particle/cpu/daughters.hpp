#pragma once

// The first half of ReconstructParticles: the chi2 of every track to the primary vertex, and the
// lists of those that some decay can use.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "../arithmetic/selection.hpp"

namespace flagrace::particle {

/// An array that keeps its memory from batch to batch and leaves new elements unset, so that a
/// loop can ask for room once and then write past the end without a branch.
template <class T>
class arena {
 public:
  /// Makes room for `more` elements past the end, and returns the end.
  T* room(std::size_t more) {
    if (size_ + more > capacity_) grow(size_ + more);
    return end();
  }
  void add(std::size_t count) { size_ += count; }
  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  T* begin() const { return values_.get(); }
  T* end() const { return begin() + size_; }
  T& operator[](std::size_t index) const { return values_[index]; }

 private:
  [[gnu::noinline]] void grow(std::size_t needed) {
    capacity_ = std::max(needed, 2 * capacity_);
    std::unique_ptr<T[]> larger(new T[capacity_]);
    std::copy(begin(), end(), larger.get());
    values_ = std::move(larger);
  }

  std::unique_ptr<T[]> values_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// One daughter's fields side by side, since pairs pick daughters in any order.
struct alignas(64) record {
  float fields[field::count];
};

struct lineage {
  /// Numbers the events of the batch that have any daughter.
  std::int32_t slot;
  /// The track and -1, or a Lambda's two tracks.
  std::int32_t tracks[2];
  track_roles roles;
};

/// The daughters of a batch of events.
struct daughter_store {
  arena<record> records;
  arena<lineage> lineages;
  /// Indices of records by role, in the order of their events. The last list is never read.
  arena<std::int32_t> lists[no_role + 1];
  std::int32_t slots = 0;

  void clear() {
    records.clear();
    lineages.clear();
    for (auto& list : lists) list.clear();
    slots = 0;
  }

  /// Puts the records, which are all tracks so far, on their lists.
  void fill_lists() {
    const std::size_t count = lineages.size();
    std::int32_t* ends[no_role + 1];
    for (int i = 0; i <= no_role; ++i) ends[i] = lists[i].room(i == no_role ? 2 * count : count);
    std::int32_t index = 0;
    for (const lineage& each : lineages) {
      *ends[each.roles.main]++ = index;
      *ends[each.roles.charm]++ = index++;
    }
    for (int i = 0; i < no_role; ++i)
      lists[i].add(static_cast<std::size_t>(ends[i] - lists[i].end()));
  }
};

class track_sorter {
 public:
  explicit track_sorter(const input_view& input) : input_(input), cuts_(input.header->cuts) {
    for (int i = 0; i < input.header->decay_count; ++i) {
      wants_primaries_ = wants_primaries_ || !input.header->decays[i].is_displaced;
    }
  }

  /// Adds the tracks from `first` up to `last`, which are those of whole events.
  void sort(std::int32_t first, std::int32_t last, daughter_store& store) {
    event_ = ~0U;
    for (std::int32_t start = first - first % lanes::width; start < last; start += chunk_tracks) {
      const int count = pick(start, std::min(start + chunk_tracks, last));
      // The first and the last vector may reach into other events.
      int from = 0;
      int to = count;
      while (from < to && picked_[from] < first) ++from;
      while (from < to && picked_[to - 1] >= last) --to;
      file(start, from, to, store);
    }
  }

 private:
  /// Few enough that the tracks are still in the first-level cache when they are copied.
  static constexpr int chunk_tracks = 64;

  static const float* first_field(const input_view& input, std::int32_t track) {
    const auto index = static_cast<std::uint32_t>(track);
    return input.blocks[index / block_tracks].values[0] + index % block_tracks;
  }

  FLAGRACE_INLINE void load_fields(std::int32_t track, floats* fields) const {
    const float* source = first_field(input_, track);
    FLAGRACE_UNROLL
    for (int i = 0; i < field::count; ++i) fields[i] = lanes::load(source + i * block_tracks);
  }

  /// Asks for this vector's share of a later block. A prefetch past the end is harmless.
  FLAGRACE_INLINE void prefetch(std::int32_t track) const {
    constexpr int rows = field::count * lanes::width / block_tracks;
    const auto index = static_cast<std::uint32_t>(track);
    const track_block* block = input_.blocks + index / block_tracks;
    const std::uint32_t first_row = index % block_tracks * (field::count / block_tracks);
    FLAGRACE_UNROLL
    for (int i = 0; i < rows; ++i) __builtin_prefetch(block->values + first_row + i);
  }

  int pick(std::int32_t first, std::int32_t last) {
    const parameters cuts = cuts_;
    floats primary_mass = wants_primaries_ ? kaon_mass : -1.0F;
    // Short loops, so that the processor overlaps the long chains of several vectors.
    floats paths[chunk_tracks / lanes::width];
    passage passages[chunk_tracks / lanes::width];
    const auto each_vector = [&](auto step) __attribute__((always_inline)) {
      int at = 0;
      for (std::int32_t track = first; track < last; track += lanes::width) {
        floats fields[field::count];
        load_fields(track, fields);
        step(track, at++, fields);
      }
    };
    each_vector([&](std::int32_t, int at, const floats* fields)
                    __attribute__((always_inline)) { paths[at] = path_to_primary(fields, cuts); });
    each_vector([&](std::int32_t track, int at, const floats* fields)
                    __attribute__((always_inline)) {
                      prefetch(track + chunk_tracks);
                      passages[at] = passage_of_primary(fields, paths[at], cuts);
                    });
    int count = 0;
    each_vector([&](std::int32_t track, int at,
                    const floats* fields) __attribute__((always_inline)) {
      floats chi2 = miss_of(passages[at]).chi2();
      mask is_useful = (chi2 >= cuts.primary_chi2) | (fields[field::mass] == primary_mass);
      lanes::store(chi2_ + at * lanes::width, chi2);
      count += compress_indices(picked_ + count, track, is_useful);
    });
    return count;
  }

  void file(std::int32_t start, int from, int to, daughter_store& store) {
    // Local copies, which the stores below cannot alias.
    const parameters cuts = cuts_;
    const input_view input = input_;
    std::uint32_t event = event_;
    std::int32_t slots = store.slots;
    const auto count = static_cast<std::size_t>(to - from);
    record* copy = store.records.room(count);
    lineage* origin = store.lineages.room(count);
    for (int i = from; i < to; ++i, ++copy, ++origin) {
      const std::int32_t track = picked_[i];
      const float* source = first_field(input, track);
      FLAGRACE_UNROLL
      for (int f = 0; f < field::count; f += lanes::width) {
        // A quarter of a transpose, which is faster than a gather. The input goes on past its
        // blocks.
        const float* rows[lanes::width];
        FLAGRACE_UNROLL
        for (int k = 0; k < lanes::width; ++k) rows[k] = source + (f + k) * block_tracks;
        floats tracks[4];
        lanes::load_rows<4>(rows, tracks);
        lanes::store(copy->fields + f, tracks[0]);
      }
      slots += input.event[track] != event ? 1 : 0;
      event = input.event[track];
      const float px = source[field::momentum * block_tracks];
      const float py = source[(field::momentum + 1) * block_tracks];
      *origin = {slots - 1,
                 {track, -1},
                 roles_of(input.species[track], chi2_[track - start], px * px + py * py, cuts)};
    }
    event_ = event;
    store.slots = slots;
    store.records.add(count);
    store.lineages.add(count);
  }

  input_view input_;
  parameters cuts_;
  bool wants_primaries_ = false;
  std::uint32_t event_ = 0;
  std::int32_t picked_[chunk_tracks + lanes::width] = {};
  float chi2_[chunk_tracks] = {};
};

}  // namespace flagrace::particle
