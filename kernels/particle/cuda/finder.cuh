#pragma once

// Queues the kernels of a batch and keeps their buffers. No kernel waits for the host: counts stay
// on the device, and the host learns only at the end whether everything had room.

#include "kernels/particle/cuda/pairs.cuh"

namespace flagrace::particle::gpu {

class finder {
 public:
  finder(cuda::device& gpu, const input_header& header, const batch& events)
      : gpu_(gpu), cuts_(header.cuts), batch_(events) {
    for (int i = 0; i < header.decay_count; ++i) {
      const decay& each = header.decays[i];
      track_roles_ |= 1U << each.second;
      (each.is_cascade ? lambda_roles_ : track_roles_) |= 1U << each.first;
    }
  }

  /// Call when the batch has changed. Afterwards `sort_tracks` has to run before `find`.
  void make_room() {
    const std::size_t daughters = batch_.slot_capacity() + room_.fits;
    const std::size_t events = batch_.view().event_count;
    records_.reserve(daughters);
    roles_.reserve(daughters);
    lists_.reserve(2 * daughters);
    parts_.reserve(events * no_role);
    pair_starts_.reserve(events + 1);
    meeting_.reserve(room_.pairs);
    reported_.reserve(room_.fits);
    fitted_.reserve(room_.fits);
    lineages_.reserve(room_.fits);
    found_.reserve(room_.candidates);
    found_here_.reserve(room_.candidates);
  }

  void sort_tracks() {
    const batch_view batch = batch_.view();
    gpu_.launch(gpu_.shape_for(batch.slots, pair_threads), assign_roles, batch, daughters(), cuts_,
                track_roles_);
    list(tracks_of_event{batch.events}, track_roles_);
  }

  void find() {
    find_round(0);
    if (rounds() == 1) return;
    list(fits_of_event{view_of(0)}, lambda_roles_);
    find_round(1);
  }

  void download_counts() { gpu_.download(counts_here_.data(), counts_.data(), rounds()); }

  /// Once the counts are here: makes room for whatever had none. If it returns true the results
  /// are incomplete, and the batch has to be sorted and searched again.
  bool grow() {
    bool has_grown = false;
    const auto provide = [&](count_type& room, count_type needed) {
      if (needed <= room) return;
      room = needed + needed / 4;
      has_grown = true;
    };
    for (std::size_t round = 0; round < rounds(); ++round) {
      provide(room_.pairs, counts_here_.data()[round].pairs);
      provide(room_.fits, counts_here_.data()[round].fits);
    }
    provide(room_.candidates, candidate_count());
    if (room_.fits > most_fits) {
      throw std::runtime_error("a batch has more than 10^9 pairs to fit (try a smaller batch)");
    }
    if (has_grown) make_room();
    return has_grown;
  }

  void leave_headroom() {
    for (count_type* room : {&room_.pairs, &room_.fits, &room_.candidates}) *room += *room / 2;
    room_.fits = cuda::lesser(room_.fits, most_fits);
    make_room();
  }

  std::size_t candidate_count() const {
    const counts* rounds_here = counts_here_.data();
    return rounds_here[0].candidates + (rounds() > 1 ? rounds_here[1].candidates : 0);
  }
  void download_candidates() {
    gpu_.download(found_here_.data(), found_.data(), candidate_count());
  }
  const aligned_candidate* candidates() const { return found_here_.data(); }

 private:
  /// Twice a daughter's number has to fit 32 bits.
  static constexpr count_type most_fits = 1'250'000'000;

  struct counts {
    count_type pairs;
    count_type fits;
    count_type candidates;
  };

  std::size_t rounds() const { return lambda_roles_ != 0 ? 2 : 1; }

  daughter_view daughters() const {
    return {records_.data(), roles_.data(), lists_.data(), parts_.data()};
  }

  round_view view_of(std::size_t round) const {
    counts* ours = counts_.data() + round;
    return {batch_.view(),
            daughters(),
            cuts_,
            round == 1,
            pair_starts_.data(),
            meeting_.over({&ours->pairs, room_.pairs}),
            reported_.over({&ours->fits, room_.fits}),
            fitted_.data(),
            lineages_.data()};
  }

  template <class Members>
  void list(const Members& members, unsigned roles) {
    const unsigned events = batch_.view().event_count;
    gpu_.launch(gpu_.shape_for(events * warp_threads), list_by_role<Members>, members, events,
                daughters(), roles);
  }

  void find_round(std::size_t number) {
    const round_view round = view_of(number);
    counts* ours = counts_.data() + number;
    scanner_.scan(pairs_by_event{round}, round.batch.event_count, round.pair_starts, &ours->pairs);
    gpu_.launch(gpu_.shape_for(room_.pairs, pair_threads), filter_pairs, round);
    scanner_.count(round.meeting, &ours->fits);
    gpu_.launch(gpu_.shape_for(room_.fits, pair_threads), fit_pairs, round);
    scanner_.count(round.reported, &ours->candidates);
    gpu_.launch(gpu_.shape_for(room_.fits), collect, round.reported, round.fitted,
                number == 0 ? nullptr : &counts_.data()->candidates, found_.data(),
                room_.candidates);
  }

  cuda::device& gpu_;
  parameters cuts_;
  const batch& batch_;
  /// The roles that the decays draw from, as bits.
  unsigned track_roles_ = 0;
  unsigned lambda_roles_ = 0;
  /// Starts at nothing: the first batch, which is never timed, finds out what is needed.
  counts room_ = {};

  scanner scanner_{gpu_};
  cuda::device_buffer<record> records_{gpu_};
  cuda::device_buffer<std::uint16_t> roles_{gpu_};
  cuda::device_buffer<unsigned> lists_{gpu_};
  cuda::device_buffer<index_range> parts_{gpu_};
  cuda::device_buffer<count_type> pair_starts_{gpu_};
  mark_buffer meeting_{gpu_};
  mark_buffer reported_{gpu_};
  cuda::device_buffer<aligned_candidate> fitted_{gpu_};
  cuda::device_buffer<lineage> lineages_{gpu_};
  cuda::device_buffer<aligned_candidate> found_{gpu_};
  cuda::pinned_buffer<aligned_candidate> found_here_{gpu_};
  cuda::device_buffer<counts> counts_{gpu_, 2};
  cuda::pinned_buffer<counts> counts_here_{gpu_, 2};
};

}  // namespace flagrace::particle::gpu
