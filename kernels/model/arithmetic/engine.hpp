#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

#include "kernels/model/arithmetic/chains.hpp"
#include "kernels/model/arithmetic/convolution.hpp"
#include "kernels/model/arithmetic/lookups.hpp"
#include "kernels/model/arithmetic/recurrent.hpp"
#include "kernels/model/arithmetic/sliding.hpp"
#include "kernels/model/arithmetic/winograd.hpp"
#include "kernels/model/input.hpp"

namespace flagrace::kernels::model {

/// Runs one evaluation's plan on the CPU. All packing and allocation happen in the constructor.
class engine {
 public:
  engine(const evaluation& source, bool times_layers)
      : source_(source), plan_(source.plan()), arena_(plan_.arena_floats) {
    const tensor_memory memory{arena_.data(), plan_.weights.data()};
    for (const step* first = plan_.steps.begin(); first != plan_.steps.end();
         first += tasks_.back()->steps()) {
      tasks_.push_back(task_from(first, memory, times_layers));
    }
    std::size_t scratch_floats = 0;
    for (const auto& each : tasks_)
      scratch_floats = std::max(scratch_floats, each->scratch_floats());
    scratch_ = float_buffer(scratch_floats);
  }

  /// Copies the inputs into the arena.
  void bind() {
    for (std::size_t i = 0; i < plan_.inputs.size(); ++i) {
      const port& input = plan_.inputs[i];
      std::memcpy(arena_.data() + input.offset, source_.feeds[i].float_bytes.data(),
                  input.floats * sizeof(float));
    }
  }

  void evaluate() {
    for (const auto& each : tasks_) each->run(scratch_.data());
  }

  /// Calls `visit(label, run)` for each step in turn, where `run()` runs that step alone.
  template <class Visit>
  void for_each_step(Visit visit) {
    const step_label* label = plan_.labels.begin();
    for (const auto& each : tasks_) {
      for (std::size_t i = 0; i < each->steps(); ++i)
        visit(*label++, [&] { each->run_step(i, scratch_.data()); });
    }
  }

  /// Calls `write(bytes, size)` for each output.
  void write_outputs(void (*write)(const void*, std::size_t)) const {
    for (const port& output : plan_.outputs)
      write(arena_.data() + output.offset, output.floats * sizeof(float));
  }

 private:
  /// The task for the step `first`, and for those after it that are better run along with it.
  [[gnu::cold]] static std::unique_ptr<task> task_from(const step* first,
                                                       const tensor_memory& memory,
                                                       bool times_layers) {
    std::size_t count = 1;
    while (first[count - 1].chains || first[count - 1].chains_images) ++count;
    if (first->chains_images) {
      std::vector<std::unique_ptr<image_task>> stages(count);
      for (std::size_t i = 0; i < count; ++i) stages[i] = image_task_for(first[i], memory);
      return std::make_unique<image_chain_task>(std::move(stages), first->window.images);
    }
    if (chain_task::suits(first, count))
      return std::make_unique<chain_task>(first, count, memory, times_layers);
    switch (first->kind) {
      case step_kind::map:
        return std::make_unique<map_task>(*first, memory);
      case step_kind::dense:
        return std::make_unique<dense_task>(*first, memory);
      case step_kind::matmul:
        return std::make_unique<matmul_task>(*first, memory);
      case step_kind::lrn:
        return std::make_unique<lrn_task>(*first, memory);
      case step_kind::softmax:
        return std::make_unique<softmax_task>(*first, memory);
      case step_kind::reduce:
        return std::make_unique<reduce_task>(*first, memory);
      case step_kind::gather:
        return std::make_unique<gather_task>(*first, memory);
      case step_kind::top_k:
        return std::make_unique<top_k_task>(*first, memory);
      case step_kind::recurrent:
        return std::make_unique<recurrent_task>(*first, memory);
      case step_kind::select:
        return std::make_unique<select_task>(*first, memory);
      default:
        return image_task_for(*first, memory);
    }
  }

  [[gnu::cold]] static std::unique_ptr<image_task> image_task_for(const step& each,
                                                                  const tensor_memory& memory) {
    switch (each.kind) {
      case step_kind::conv:
        if (winograd_task::suits(each.window)) return std::make_unique<winograd_task>(each, memory);
        return std::make_unique<conv_task>(each, memory);
      case step_kind::depthwise:
        return std::make_unique<sliding_task<step_kind::depthwise>>(each, memory);
      case step_kind::max_pool:
        return std::make_unique<sliding_task<step_kind::max_pool>>(each, memory);
      case step_kind::average_pool:
        return std::make_unique<sliding_task<step_kind::average_pool>>(each, memory);
      default:
        throw std::logic_error("the plan has a step of an unknown kind");
    }
  }

  const evaluation& source_;
  const plan& plan_;
  float_buffer arena_;
  float_buffer scratch_;
  std::vector<std::unique_ptr<task>> tasks_;
};

}  // namespace flagrace::kernels::model
