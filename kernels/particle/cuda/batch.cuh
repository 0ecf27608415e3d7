#pragma once

// The events of one launch, and their way to the device.

#include <vector>
#include "kernels/cuda/buffer.cuh"

#include "kernels/particle/layout.hpp"

namespace flagrace::particle::gpu {

/// A batch is made of whole blocks of the input, so a track's slot in it is not its input index.
struct event_tracks {
  unsigned first_slot;
  unsigned count;
  unsigned first_in_input;
};

struct batch_view {
  const input_header* header;
  const track_block* blocks;
  const role* species;
  const event_tracks* events;
  unsigned slots;
  unsigned event_count;
};

class batch {
 public:
  /// Pins the whole input, from which batches then go to the device without another copy.
  batch(cuda::device& gpu, const input_view& input) : gpu_(gpu), input_(input) {
    const unsigned blocks = cuda::divide_up(input.header->tracks, block_tracks);
    header_.assign(input.header, 1);
    all_blocks_.assign(input.blocks, blocks);
    all_species_.reserve(blocks * block_tracks);
    for (unsigned i = 0; i < blocks * block_tracks; ++i) {
      all_species_.data()[i] = i < input.header->tracks ? input.species[i] : no_role;
    }
  }

  /// Takes at least one and at most `most` events, which wrap around. Returns how many.
  unsigned take(std::uint64_t first_event, std::uint64_t most) {
    const unsigned input_events = input_.header->events;
    const unsigned* starts = input_.first_track;
    most = cuda::lesser(most, most_events);
    if (input_.header->batch_events > 0) most = cuda::lesser(most, input_.header->batch_events);
    table_.reserve(most);
    pieces_.clear();
    slots_ = event_count_ = 0;
    auto event = static_cast<unsigned>(first_event % input_events);
    for (; event_count_ < most && slots_ < most_slots && pieces_.size() < most_pieces; event = 0) {
      const unsigned first_block = starts[event] / block_tracks;
      const unsigned first_slot = slots_;
      const auto slot_of = [&](unsigned track) {
        return first_slot + track - first_block * block_tracks;
      };
      do {
        table_.data()[event_count_++] = {slot_of(starts[event]), starts[event + 1] - starts[event],
                                         starts[event]};
        slots_ = cuda::round_up(slot_of(starts[++event]), block_tracks);
      } while (event < input_events && event_count_ < most && slots_ < most_slots);
      pieces_.push_back({first_block, (slots_ - first_slot) / block_tracks});
    }
    if (slots_ > species_.capacity()) {
      // To spare, since the next batch of as many events has a few more or fewer tracks.
      reserve_slots(slots_ + slots_ / 8);
    }
    events_.reserve(event_count_);
    return event_count_;
  }

  void leave_headroom() { reserve_slots(slot_capacity() + slot_capacity() / 4); }

  void upload() {
    gpu_.upload(events_.data(), table_.data(), event_count_);
    std::size_t block = 0;
    for (const piece& each : pieces_) {
      gpu_.upload(blocks_.data() + block, all_blocks_.data() + each.first_block, each.blocks);
      gpu_.upload(species_.data() + block * block_tracks,
                  all_species_.data() + each.first_block * block_tracks,
                  each.blocks * block_tracks);
      block += each.blocks;
    }
  }

  batch_view view() const {
    return {header_.data(), blocks_.data(), species_.data(), events_.data(), slots_, event_count_};
  }
  /// No batch so far has had more slots.
  std::size_t slot_capacity() const { return species_.capacity(); }

 private:
  /// A batch ends at the first of these, which are all well past what fills a card.
  static constexpr unsigned most_events = 1U << 20;
  static constexpr unsigned most_slots = 1U << 22;
  /// Each pass over the input is a piece, and two copies in a queue of limited length.
  static constexpr unsigned most_pieces = 64;

  void reserve_slots(std::size_t slots) {
    blocks_.reserve(slots / block_tracks);
    species_.reserve(blocks_.capacity() * block_tracks);
  }

  struct piece {
    unsigned first_block;
    unsigned blocks;
  };

  cuda::device& gpu_;
  input_view input_;
  cuda::pinned_buffer<track_block> all_blocks_{gpu_};
  cuda::pinned_buffer<role> all_species_{gpu_};
  cuda::pinned_buffer<event_tracks> table_{gpu_};
  cuda::device_buffer<input_header> header_{gpu_};
  cuda::device_buffer<track_block> blocks_{gpu_};
  cuda::device_buffer<role> species_{gpu_};
  cuda::device_buffer<event_tracks> events_{gpu_};
  std::vector<piece> pieces_;
  unsigned slots_ = 0;
  unsigned event_count_ = 0;
};

}  // namespace flagrace::particle::gpu
