#pragma once

// FindParticles over a batch of events. Pairs are indices that flow through three queues, one for
// each step of the selection. Every step works on packed pairs from any events, so the lanes are
// full however small the events are, and the queues stay small however large they are.

#include <cstring>

#include "daughters.hpp"

namespace flagrace::particle {

class finder {
 public:
  finder(const parameters& cuts, daughter_store& store, arena<candidate>& found)
      : cuts_(cuts), store_(store), found_(found) {}

  /// Adds the batch's candidates for one decay, and the daughters that they give to later ones.
  void find(const decay& wanted) {
    wanted_ = wanted;
    const auto& firsts = store_.lists[wanted.first];
    auto& seconds = store_.lists[wanted.second];
    if (firsts.size() == 0 || seconds.size() == 0) return;
    index_by_event(seconds);
    seconds.room(stride);
    for (const std::int32_t first : firsts) {
      const span partners = spans_[slot_of(first)];
      const std::int32_t* second = seconds.begin() + partners.end - partners.count;
      // Whole strides are written, and most tracks of small events need only one.
      int left = partners.count;
      do {
        std::fill_n(formed_.first + formed_.size, stride, first);
        std::memcpy(formed_.second + formed_.size, second, stride * sizeof *second);
        formed_.size += std::min(left, stride);
        if (formed_.size >= queue_pairs) advance(false);
        second += stride;
        left -= stride;
      } while (left > 0);
    }
    advance(true);
  }

 private:
  static constexpr int width = lanes::width;
  static constexpr int stride = 8;
  static constexpr int queue_pairs = 256;
  static constexpr int group = 8;

  /// Which vector of its group starts at that place in a queue.
  static std::size_t in_group(int at) { return static_cast<std::size_t>(at) / width % group; }

  struct queue {
    /// Room for a full queue, for what each step left over, and for one vector's overshoot.
    static constexpr int capacity = queue_pairs + stride + 4 * width;
    std::int32_t first[capacity];
    std::int32_t second[capacity];
    float first_path[capacity];
    float second_path[capacity];
    int size = 0;

    paths paths_at(int at) const {
      return {lanes::load(first_path + at), lanes::load(second_path + at)};
    }

    void copy(int to, int from) {
      first[to] = first[from];
      second[to] = second[from];
      first_path[to] = first_path[from];
      second_path[to] = second_path[from];
    }

    FLAGRACE_INLINE void append(const queue& source, int at, const paths& s, mask passes) {
      const int end = size;
      compress_store(first + end, source.first + at, passes);
      compress_store(second + end, source.second + at, passes);
      compress_store(first_path + end, s.first, passes);
      size = end + compress_store(second_path + end, s.second, passes);
    }

    /// Calls each `step(at, live)` in turn for a group of full vectors, then for the next group,
    /// and keeps the rest. At the end of a decay it takes the rest too, with a valid pair in the
    /// idle lanes. One vector's work is a long chain, and in short loops the processor overlaps
    /// several.
    template <class... Step>
    FLAGRACE_INLINE void drain(bool is_last, Step... steps) {
      const int total = size;
      const int taken = is_last ? total : total - total % width;
      for (int i = taken; i % width != 0; ++i) copy(i, 0);
      for (int first = 0; first < taken; first += group * width) {
        const int end = std::min(first + group * width, taken);
        const auto take = [&](auto step) __attribute__((always_inline)) {
          for (int at = first; at < end; at += width) step(at, lanes::first_lanes(taken - at));
        };
        (take(steps), ...);
      }
      for (int i = taken; i < total; ++i) copy(i - taken, i);
      size = total - taken;
    }
  };

  /// The part of a list that belongs to one event.
  struct span {
    std::int32_t end;
    std::int32_t count;
  };

  const lineage& lineage_of(std::int32_t index) const { return store_.lineages.begin()[index]; }
  std::size_t slot_of(std::int32_t index) const {
    return static_cast<std::size_t>(lineage_of(index).slot);
  }

  void index_by_event(const arena<std::int32_t>& list) {
    const auto slots = static_cast<std::size_t>(store_.slots);
    std::fill_n(spans_.room(slots), slots, span{0, 0});
    std::int32_t end = 0;
    for (const std::int32_t index : list) {
      span& part = spans_[slot_of(index)];
      part = {++end, part.count + 1};
    }
  }

  template <int Count>
  FLAGRACE_INLINE void load_records(const std::int32_t* indices, floats* fields) const {
    const float* rows[width];
    FLAGRACE_UNROLL
    for (int i = 0; i < width; ++i) rows[i] = store_.records.begin()[indices[i]].fields;
    lanes::load_rows<Count>(rows, fields);
  }

  void advance(bool is_last) {
    // Nearly all primary pairs meet, so testing that first would only cost time.
    find_approaches(is_last, wanted_.is_displaced ? near_ : met_);
    test_vertices(is_last);
    fit_vertices(is_last);
  }

  [[gnu::noinline]] void find_approaches(bool is_last, queue& next) {
    struct {
      floats first[field::covariance];
      floats second[field::covariance];
      crossings points;
      paths s;
    } pairs[group];
    const parameters cuts = cuts_;
    formed_.drain(
        is_last,
        [&](int at, mask) __attribute__((always_inline)) {
          auto& it = pairs[in_group(at)];
          load_records<field::covariance>(formed_.first + at, it.first);
          load_records<field::covariance>(formed_.second + at, it.second);
        },
        [&](int at, mask) __attribute__((always_inline)) {
          auto& it = pairs[in_group(at)];
          it.points = pair_crossings(it.first, it.second, cuts);
        },
        [&](int at, mask) __attribute__((always_inline)) {
          auto& it = pairs[in_group(at)];
          it.s = pair_paths(it.first, it.second, it.points, cuts);
        },
        [&](int at, mask live) __attribute__((always_inline)) {
          auto& it = pairs[in_group(at)];
          near_pair pair = pair_approach(it.first, it.second, it.s, wanted_, cuts);
          next.append(formed_, at, pair.s, pair.passes & live);
        });
  }

  [[gnu::noinline]] void test_vertices(bool is_last) {
    near_.drain(
        is_last, [&](int at, mask live) __attribute__((always_inline)) {
          floats first[field::count];
          floats second[field::count];
          load_records<field::count>(near_.first + at, first);
          load_records<field::count>(near_.second + at, second);
          paths s = near_.paths_at(at);
          met_.append(near_, at, s, pair_meets(first, second, s, wanted_, cuts_) & live);
        });
  }

  [[gnu::noinline]] void fit_vertices(bool is_last) {
    met_.drain(
        is_last, [&](int at, mask live) __attribute__((always_inline)) {
          floats first[field::count];
          floats second[field::count];
          load_records<field::count>(met_.first + at, first);
          load_records<field::count>(met_.second + at, second);
          fitted_pair pair = pair_fit(first, second, met_.paths_at(at), wanted_, cuts_);
          if (wanted_.is_reported && any(pair.passes & live)) {
            floats values[result::count];
            put_result(values, pair);
            report(at, values, bits(pair.passes & live));
          }
          if (wanted_.feeds != no_role && any(pair.feeds & live)) {
            floats fields[field::count];
            put_daughter(fields, pair.fit, vec3_at(second + field::vertex), cuts_);
            feed(at, fields, bits(pair.feeds & live));
          }
        });
  }

  /// Lanes that are not kept are written to a spare element past the end.
  FLAGRACE_INLINE void report(int at, const floats* values, std::uint32_t kept) {
    candidate* const start = found_.room(width + 1);
    candidate* next = start;
    float* rows[width];
    for (int i = 0; i < width; ++i) {
      const std::int32_t* inner = lineage_of(met_.first[at + i]).tracks;
      const std::int32_t own = lineage_of(met_.second[at + i]).tracks[0];
      const bool is_kept = ((kept >> i & 1) != 0) & (own != inner[0]) & (own != inner[1]);
      next->pdg = wanted_.pdg;
      next->tracks[0] = inner[0];
      next->tracks[1] = wanted_.is_cascade ? inner[1] : own;
      next->tracks[2] = wanted_.is_cascade ? own : -1;
      rows[i] = (is_kept ? next : start + width)->values;
      next += is_kept ? 1 : 0;
    }
    lanes::store_rows<result::count>(rows, values);
    found_.add(static_cast<std::size_t>(next - start));
  }

  FLAGRACE_INLINE void feed(int at, const floats* fields, std::uint32_t kept) {
    record* const records = store_.records.room(width + 1);
    lineage* const lineages = store_.lineages.room(width);
    std::int32_t* const list = store_.lists[wanted_.feeds].room(width);
    float* rows[width];
    std::size_t count = 0;
    for (int i = 0; i < width; ++i) {
      const lineage& first = lineage_of(met_.first[at + i]);
      lineages[count] = {first.slot,
                         {first.tracks[0], lineage_of(met_.second[at + i]).tracks[0]},
                         {wanted_.feeds, no_role}};
      list[count] = static_cast<std::int32_t>(store_.records.size() + count);
      rows[i] = records[(kept >> i & 1) != 0 ? count : width].fields;
      count += kept >> i & 1;
    }
    lanes::store_rows<field::count>(rows, fields);
    store_.records.add(count);
    store_.lineages.add(count);
    store_.lists[wanted_.feeds].add(count);
  }

  parameters cuts_;
  decay wanted_ = {};
  daughter_store& store_;
  arena<candidate>& found_;
  arena<span> spans_;
  queue formed_ = {};
  queue near_ = {};
  queue met_ = {};
};

}  // namespace flagrace::particle
