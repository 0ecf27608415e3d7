#include "kernels/model/host/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

/// Below this, float32 loses digits to underflow, or all of them to flush-to-zero.
constexpr double least_scale = 1e-30;

bool is_finite_float(double x) { return std::abs(x) <= std::numeric_limits<float>::max(); }

/// Collects the worst deviation over all outputs.
class comparison {
 public:
  explicit comparison(double tolerance) : tolerance_(tolerance) {}

  /// Compares output `k` of a trial. Elements where `expected` is not finite are passed over.
  void add(const char* bytes, const std::vector<double>& expected, const trial& each, std::size_t k,
           const std::string& output, const std::string& source) {
    const reference_output& reference = each.reference[k];
    const double scale = std::max(reference.scale, least_scale);
    double worst = -1;
    std::size_t worst_at = 0;
    float worst_value = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (!is_finite_float(expected[i])) {
        has_gaps_ = true;
        continue;
      }
      float found = 0;
      std::memcpy(&found, bytes + i * sizeof found, sizeof found);
      double error = std::isfinite(found) ? std::abs(found - expected[i]) / scale
                                          : std::numeric_limits<double>::infinity();
      if (error > tolerance_ && std::isfinite(error) && !each.alternatives.empty()) {
        // An expected output may itself have fallen on the other side of a tie.
        const double nearest =
            std::max(from_nearest(found, each, k, i), from_nearest(expected[i], each, k, i)) /
            scale;
        if (nearest <= tolerance_) {
          error = nearest;
          ++forgiven_;
        }
      }
      if (error <= worst) continue;
      worst = error;
      worst_at = i;
      worst_value = found;
    }
    // Where the outputs are all far below their scale, even zeros are within the tolerance.
    is_telling_ =
        is_telling_ ||
        (worst >= 0 && (worst * scale <= 0.1 * reference.peak || reference.peak >= scale));
    if (worst <= worst_) return;
    worst_ = worst;
    where_ = fmt::format("element {} of {} is {:.8g}, and {} has {:.8g}", worst_at, output,
                         worst_value, source, expected[worst_at]);
  }

  judgement verdict(std::size_t near_ties) const {
    judgement result;
    if (near_ties + forgiven_ > 0) {
      result.findings.push_back({"rounding",
                                 {{"near_ties", static_cast<double>(near_ties)},
                                  {"forgiven_values", static_cast<double>(forgiven_)}}});
    }
    if (worst_ >= 0 && std::isfinite(worst_)) result.max_error = worst_;
    if (worst_ > tolerance_) {
      result.is_right = false;
      result.reason = where_;
    } else if (has_gaps_ || !is_telling_) {
      result.checked = false;
      result.reason = has_gaps_    ? "the reference is not finite"
                      : worst_ < 0 ? "the model's outputs are empty"
                                   : "these inputs drive all the outputs too close to 0 to compare";
    }
    return result;
  }

 private:
  static double from_nearest(double value, const trial& each, std::size_t k, std::size_t i) {
    double nearest = std::abs(value - each.reference[k].values[i]);
    for (const auto& other : each.alternatives)
      nearest = std::min(nearest, std::abs(value - other[k].values[i]));
    return nearest;
  }

  double tolerance_;
  std::size_t forgiven_ = 0;
  double worst_ = -1;
  std::string where_;
  bool has_gaps_ = false;
  bool is_telling_ = false;
};

judgement compare(const std::vector<trial>& trials, const graph& model, std::string_view output,
                  double tolerance) {
  comparison all(tolerance);
  std::size_t near_ties = 0;
  const char* next = output.data();
  for (const trial& each : trials) {
    near_ties += each.near_ties;
    const fs::path set = each.data.folder.filename();
    for (std::size_t k = 0; k < each.reference.size(); ++k) {
      const reference_output& reference = each.reference[k];
      const std::string name = fmt::format("\"{}\"", printable(model.outputs[k].name));
      all.add(next, reference.values, each, k, set.empty() ? name : name + " for " + set.string(),
              "the reference");
      if (k < each.data.expected.size()) {
        if (const std::optional<expected_output>& expected = each.data.expected[k]) {
          all.add(next, expected->values.reals(), each, k, name,
                  (set / expected->file.filename()).string());
        }
      }
      next += reference.values.size() * sizeof(float);
    }
  }
  return all.verdict(near_ties);
}

/// A variant does not say which ties it swapped. So the first alternative swaps none, the second
/// all, and each of the others a seeded half. An element seldom depends on more than a few.
void add_alternatives(trial& each) {
  const std::size_t wanted = each.near_ties <= 1 ? 1 + each.near_ties : 16;
  std::mt19937_64 random(1);
  for (std::size_t made = each.alternatives.size(); made < wanted; ++made) {
    near_ties ties{.swaps = [&] { return made > 1 ? random() % 2 == 0 : made == 1; }};
    each.alternatives.push_back(evaluate_reference(each.net, ties, true));
  }
}

}  // namespace

void check_expected_shapes(const trial& each) {
  for (std::size_t k = 0; k < each.data.expected.size(); ++k) {
    const std::optional<expected_output>& expected = each.data.expected[k];
    const dims& shape = each.net.shape(each.net.outputs[k]);
    if (expected && expected->values.shape != shape) {
      throw input_error(fmt::format("{}: its shape is {}, and the model gives {}",
                                    expected->file.string(), describe(expected->values.shape),
                                    describe(shape)));
    }
  }
}

std::size_t output_bytes(const trial& each) {
  std::size_t floats = 0;
  for (const value_id id : each.net.outputs) floats += count_of(each.net.shape(id));
  return floats * sizeof(float);
}

judgement judge_trials(std::vector<trial>& trials, const graph& model, std::string_view output,
                       double tolerance) {
  std::size_t size = 0;
  for (const trial& each : trials) size += output_bytes(each);
  if (output.size() != size) {
    return {false, true, fmt::format("the output has {} bytes, not {}", output.size(), size)};
  }
  for (trial& each : trials) {
    if (!each.reference.empty()) continue;
    near_ties ties;
    each.reference = evaluate_reference(each.net, ties);
    each.near_ties = ties.count;
  }
  judgement strictly = compare(trials, model, output, tolerance);
  if (strictly.is_right) return strictly;
  for (trial& each : trials) add_alternatives(each);
  return compare(trials, model, output, tolerance);
}

}  // namespace flagrace::kernels::model
