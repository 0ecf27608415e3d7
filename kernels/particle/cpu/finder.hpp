#pragma once

// FindParticles over a batch of events. Pairs are indices that flow through queues, one for each
// step of the selection. Every step works on packed pairs from any events, so the lanes are full
// however small the events are, and the queues stay small however large they are.

#include <cstring>

#include "../arithmetic/sieve.hpp"
#include "daughters.hpp"
#include "queue.hpp"

namespace flagrace::particle {

class finder {
 public:
  finder(const parameters& cuts, daughter_store& store, arena<candidate>& found)
      : cuts_(cuts), store_(store), found_(found) {}

  /// Adds the batch's candidates. A decay gives daughters to later ones. Meanwhile it fetches
  /// `next_batch`.
  void find_all(const input_header& search, read_ahead next_batch) {
    ahead_ = next_batch;
    outlines_.clear();
    for (int i = 0; i < search.decay_count; ++i) find(search.decays[i]);
  }

 private:
  /// With fewer negative secondary pions to an event, too many pairs are true for the sieve to pay.
  static constexpr std::size_t crowded_pions = 6;

  void find(const decay& wanted) {
    wanted_ = wanted;
    const auto& firsts = store_.lists[wanted.first];
    auto& seconds = store_.lists[wanted.second];
    if (firsts.size() == 0 || seconds.size() == 0) return;
    uses_sieve_ =
        wanted.is_displaced && !wanted.is_cascade &&
        store_.lists[pion_minus].size() >= crowded_pions * static_cast<std::size_t>(store_.slots);
    if (uses_sieve_) outline_records();
    index_by_event(seconds);
    seconds.room(stride);
    int size = 0;
    for (const std::int32_t first : firsts) {
      const span partners = spans_[slot_of(first)];
      const std::int32_t* second = seconds.begin() + partners.end - partners.count;
      // Whole strides are written, and most tracks of small events need only one.
      int left = partners.count;
      do {
        std::fill_n(formed_.first + size, stride, first);
        std::memcpy(formed_.second + size, second, stride * sizeof *second);
        size += std::min(left, stride);
        if (size >= queue_pairs) {
          formed_.size = size;
          advance(false);
          size = formed_.size;
        }
        second += stride;
        left -= stride;
      } while (left > 0);
    }
    formed_.size = size;
    advance(true);
  }

  struct alignas(32) outline_record {
    float fields[outline::count];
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

  template <int Count, class Record>
  static FLAGRACE_INLINE void load_each(const arena<Record>& from, const std::int32_t* indices,
                                        floats* fields) {
    const float* rows[width];
    FLAGRACE_UNROLL
    for (int i = 0; i < width; ++i) rows[i] = from.begin()[indices[i]].fields;
    lanes::load_rows<Count>(rows, fields);
  }

  /// Outlines the batch's records, unless that was done.
  [[gnu::noinline]] void outline_records() {
    if (outlines_.size() > 0) return;
    const std::size_t count = store_.records.size();
    outlines_.room(count + width);
    for (std::size_t start = 0; start < count; start += width) {
      const float* sources[width];
      float* rows[width];
      FLAGRACE_UNROLL
      for (std::size_t i = 0; i < width; ++i) {
        sources[i] = store_.records[std::min(start + i, count - 1)].fields;
        rows[i] = outlines_[start + i].fields;
      }
      floats fields[field::count];
      floats values[outline::count];
      lanes::load_rows<field::count>(sources, fields);
      put_outline(values, fields);
      lanes::store_rows<outline::count>(rows, values);
    }
    outlines_.add(count);
  }

  void advance(bool is_last) {
    if (uses_sieve_) {
      sieve(is_last);
      find_approaches(is_last, sieved_, near_);
      find_approaches(is_last, doubtful_, near_);
    } else {
      // Nearly all primary pairs meet, so testing that first would only cost time.
      find_approaches(is_last, formed_, wanted_.is_displaced ? near_ : met_);
    }
    test_vertices(is_last);
    fit_vertices(is_last);
  }

  [[gnu::noinline]] void sieve(bool is_last) {
    pair_sieve pairs[group];
    const parameters cuts = cuts_;
    formed_.drain(
        is_last, ahead_,
        [&](int at, mask) __attribute__((always_inline)) {
          load_each<outline::count>(outlines_, formed_.first + at, pairs[in_group(at)].negative);
          load_each<outline::count>(outlines_, formed_.second + at, pairs[in_group(at)].positive);
        },
        [&](int at, mask)
            __attribute__((always_inline)) { pairs[in_group(at)].cross(cuts.curvature); },
        [&](int at, mask)
            __attribute__((always_inline)) { pairs[in_group(at)].go_near(cuts.curvature); },
        [&](int at, mask)
            __attribute__((always_inline)) { pairs[in_group(at)].try_far(cuts.curvature); },
        [&](int at, mask live) __attribute__((always_inline)) {
          const pair_sieve& pair = pairs[in_group(at)];
          sieved_.append(formed_, at, live & pair.is_sure() & !pair.misses(wanted_, cuts));
          doubtful_.append(formed_, at, live & !pair.is_sure());
        });
  }

  [[gnu::noinline]] void find_approaches(bool is_last, queue& source, queue& next) {
    pair_geometry pairs[group];
    const float curvature = cuts_.curvature;
    source.drain(
        is_last, ahead_,
        [&](int at, mask) __attribute__((always_inline)) {
          load_each<field::covariance>(store_.records, source.first + at,
                                       pairs[in_group(at)].first);
          load_each<field::covariance>(store_.records, source.second + at,
                                       pairs[in_group(at)].second);
        },
        [&](int at, mask) __attribute__((always_inline)) { pairs[in_group(at)].cross(curvature); },
        [&](int at, mask)
            __attribute__((always_inline)) { pairs[in_group(at)].go_near(curvature); },
        [&](int at, mask)
            __attribute__((always_inline)) { pairs[in_group(at)].try_far(curvature); },
        [&](int at, mask) __attribute__((always_inline)) { pairs[in_group(at)].move(curvature); },
        [&](int at, mask live) __attribute__((always_inline)) {
          near_pair pair = pairs[in_group(at)].cut(wanted_, cuts_);
          next.append(source, at, pair.s, pair.passes & live);
        });
  }

  [[gnu::noinline]] void test_vertices(bool is_last) {
    near_.drain(
        is_last, ahead_, [&](int at, mask live) __attribute__((always_inline)) {
          floats first[field::count];
          floats second[field::count];
          load_each<field::count>(store_.records, near_.first + at, first);
          load_each<field::count>(store_.records, near_.second + at, second);
          paths s = near_.paths_at(at);
          met_.append(near_, at, s, pair_meets(first, second, s, wanted_, cuts_) & live);
        });
  }

  [[gnu::noinline]] void fit_vertices(bool is_last) {
    met_.drain(
        is_last, ahead_, [&](int at, mask live) __attribute__((always_inline)) {
          floats first[field::count];
          floats second[field::count];
          load_each<field::count>(store_.records, met_.first + at, first);
          load_each<field::count>(store_.records, met_.second + at, second);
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
  arena<outline_record> outlines_;
  bool uses_sieve_ = false;
  read_ahead ahead_;
  queue formed_ = {};
  queue sieved_ = {};
  /// The pairs that need exact trigonometry, apart, so that they slow down few vectors.
  queue doubtful_ = {};
  queue near_ = {};
  queue met_ = {};
};

}  // namespace flagrace::particle
