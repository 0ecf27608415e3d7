#pragma once

#include <cstring>
#include <optional>
#include "kernels/cuda/graph.cuh"

#include "kernels/model/cuda/chain_plan.cuh"
#include "kernels/model/cuda/lookups.cuh"
#include "kernels/model/cuda/products.cuh"
#include "kernels/model/cuda/recurrent.cuh"
#include "kernels/model/cuda/reductions.cuh"
#include "kernels/model/input.hpp"

namespace flagrace::kernels::model::gpu {

/// Runs one evaluation's plan on the GPU. The constructor does all packing and allocation, and
/// leaves the weights on the device. Nothing here waits for the device unless it says so.
class engine {
 public:
  engine(cuda::device& gpu, const evaluation& source, bool times_layers)
      : gpu_(gpu), source_(source), plan_(source.plan()) {
    tables made;
    for (const step* each = plan_.steps.begin(); each != plan_.steps.end();) {
      const chain_plan chain = plan_chain(gpu, each, plan_.weights.data());
      launches_.push_back(chain.steps > 0 ? prepare(*each, chain, made) : prepare(*each, made));
      if (times_layers) {
        for (const step* part = each; part <= launches_.back().last; ++part) {
          layers_.push_back(chain.steps > 0 ? prepare(*part, made) : launches_.back());
        }
      }
      each = launches_.back().last + 1;
    }
    arena_.reserve(plan_.arena_floats);
    plain_.assign(plan_.weights.data(), plan_.weights.size());
    packed_.assign(made.weights.data(), made.weights.size());
    taps_.assign(made.taps.data(), made.taps.size());
    stages_.assign(made.stages.data(), made.stages.size());
    inputs_.reserve(floats_in(plan_.inputs));
    outputs_.reserve(floats_in(plan_.outputs));
    FLAGRACE_CUDA(cudaFuncSetAttribute(run_chain, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       static_cast<int>(gpu.properties().sharedMemPerBlockOptin)));
    whole_.emplace(gpu, [&] {
      upload();
      launch_all();
      download();
    });
  }

  /// Copies the inputs into pinned memory.
  void bind() {
    float* staged = inputs_.data();
    for (std::size_t i = 0; i < plan_.inputs.size(); ++i) {
      const std::size_t count = plan_.inputs[i].floats;
      if (count > 0)
        std::memcpy(staged, source_.feeds[i].float_bytes.data(), count * sizeof(float));
      staged += count;
    }
  }

  /// Upload, every step and download, as one graph. Waits for the outputs.
  void evaluate() {
    whole_->launch();
    gpu_.wait();
  }

  void write_outputs() const {
    gpu_.host().write_output(outputs_.data(), floats_in(plan_.outputs) * sizeof(float));
  }

  // The parts of `evaluate`, to be timed apart.

  void upload() {
    const float* staged = inputs_.data();
    for (const port& input : plan_.inputs) {
      gpu_.upload(arena_.data() + input.offset, staged, input.floats);
      staged += input.floats;
    }
  }

  /// Call once before `compute`, and not while the stream is held.
  void record_steps() {
    if (launches_.size() > 1 && !steps_) steps_.emplace(gpu_, [&] { launch_all(); });
  }
  void compute() { steps_ ? steps_->launch() : launch_all(); }

  void download() {
    float* staged = outputs_.data();
    for (const port& output : plan_.outputs) {
      gpu_.download(staged, arena_.data() + output.offset, output.floats);
      staged += output.floats;
    }
  }

  /// With `times_layers`: one step alone, unfused. It may be repeated, and follows those before it.
  void launch_layer(std::size_t index) { launch(layers_.at(index)); }

 private:
  /// One kernel: a step, or a chain of them.
  struct unit {
    const step* first;
    const step* last;
    /// Where its part of `packed_` starts, and of `taps_` or `stages_`.
    std::size_t weights_at;
    std::size_t table_at;
    chain_shape chain = {};
    cuda::launch_shape chain_launch = {};
  };

  struct tables {
    std::vector<float> weights;
    std::vector<image_point> taps;
    std::vector<stage> stages;
  };

  static std::size_t floats_in(const relative_span<port>& ports) {
    std::size_t total = 0;
    for (const port& each : ports) total += each.floats;
    return total;
  }

  unit prepare(const step& each, tables& made) const {
    const unit result{&each, &each, made.weights.size(), made.taps.size()};
    const window_shape& window = each.window;
    if (each.kind == step_kind::conv) {
      append_transposed(made.weights, plan_.weights.data() + each.in[1].offset, window.out_channels,
                        window.in_channels / window.groups, window.taps());
      append_taps(made.taps, window);
    } else if (each.kind == step_kind::depthwise) {
      append_transposed(made.weights, plan_.weights.data() + each.in[1].offset, 1,
                        window.in_channels, window.taps());
    } else if (each.kind == step_kind::recurrent) {
      append_transposed(made.weights, plan_.weights.data() + each.in[1].offset, 1,
                        each.recurrent.gates() * each.recurrent.size, each.recurrent.size);
    }
    return result;
  }

  unit prepare(const step& first, const chain_plan& chain, tables& made) const {
    made.weights.resize(cuda::round_up(made.weights.size(), 4));
    const unsigned warps = chain.warps(gpu_);
    const unsigned panels = cuda::divide_up(chain.shape.rows, panel_rows);
    const unit result{&first,
                      &first + chain.steps - 1,
                      made.weights.size(),
                      made.stages.size(),
                      chain.shape,
                      {cuda::lesser(panels, gpu_.multiprocessors()), warps * warp_threads,
                       chain.shared_bytes(warps)}};
    made.weights.insert(made.weights.end(), chain.weights.begin(), chain.weights.end());
    made.stages.insert(made.stages.end(), chain.stages.begin(), chain.stages.end());
    return result;
  }

  const float* address_of(const place& at) const {
    return (at.in == place::space::arena ? arena_.data() : plain_.data()) + at.offset;
  }

  void launch_all() {
    for (const unit& each : launches_) launch(each);
  }

  void launch(const unit& work) {
    const step& each = *work.first;
    operands data{{address_of(each.in[0]), address_of(each.in[1]), address_of(each.in[2])},
                  arena_.data() + work.last->out.offset};
    const float* packed = packed_.data() + work.weights_at;
    if (work.last != work.first) {
      return gpu_.launch(work.chain_launch, run_chain, data.in[0], data.out,
                         stages_.data() + work.table_at, packed, work.chain);
    }
    switch (each.kind) {
      case step_kind::map:
        return launch_map(gpu_, each, data);
      case step_kind::dense:
        return launch_dense(gpu_, each, data);
      case step_kind::matmul:
        return launch_matmul(gpu_, each, data);
      case step_kind::conv:
        data.in[1] = packed;
        return launch_conv(gpu_, each, data, taps_.data() + work.table_at);
      case step_kind::depthwise:
        data.in[1] = packed;
        return launch_window<step_kind::depthwise>(gpu_, each, data);
      case step_kind::max_pool:
        return launch_window<step_kind::max_pool>(gpu_, each, data);
      case step_kind::average_pool:
        return launch_window<step_kind::average_pool>(gpu_, each, data);
      case step_kind::lrn:
        return launch_lrn(gpu_, each, data);
      case step_kind::softmax:
        return launch_reduction<step_kind::softmax>(gpu_, each, data);
      case step_kind::reduce:
        return launch_reduction<step_kind::reduce>(gpu_, each, data);
      case step_kind::gather:
        return launch_gather(gpu_, each, data);
      case step_kind::top_k:
        return launch_top_k(gpu_, each, data);
      case step_kind::recurrent:
        return launch_recurrent(gpu_, each, data, packed);
      case step_kind::select:
        return launch_select(gpu_, each, data);
    }
    throw std::logic_error("the plan has a step of an unknown kind");
  }

  cuda::device& gpu_;
  const evaluation& source_;
  const plan& plan_;
  std::vector<unit> launches_;
  std::vector<unit> layers_;
  cuda::device_buffer<float> arena_{gpu_};
  /// The plan's weights, and those that some kernel wants in another order.
  cuda::device_buffer<float> plain_{gpu_};
  cuda::device_buffer<float> packed_{gpu_};
  cuda::device_buffer<image_point> taps_{gpu_};
  cuda::device_buffer<stage> stages_{gpu_};
  cuda::pinned_buffer<float> inputs_{gpu_};
  cuda::pinned_buffer<float> outputs_{gpu_};
  std::optional<cuda::graph> whole_;
  std::optional<cuda::graph> steps_;
};

}  // namespace flagrace::kernels::model::gpu
