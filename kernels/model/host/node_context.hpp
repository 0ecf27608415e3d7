#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "kernels/model/host/network_writer.hpp"

namespace flagrace::kernels::model {

class node_context;
/// Returns the node's first output.
using rule = value_id (*)(node_context&);

/// What an operator's rule reads and writes while one node is analysed. Whatever is missing or of
/// the wrong kind is an input_error.
class node_context : public network_writer {
 public:
  /// Stands for an optional input that is left out.
  static constexpr value_id absent = std::numeric_limits<value_id>::max();

  node_context(network& net, const node& source, std::string name, std::vector<value_id> inputs,
               std::int64_t opset, fold_budget& budget);

  std::int64_t opset() const { return opset_; }
  std::size_t input_count() const { return inputs_.size(); }
  bool has_input(std::size_t index) const;
  value_id input(std::size_t index) const;
  /// The values of an input that must be known when the session is created.
  tensor parameter(std::size_t index) const;
  float scalar_parameter(std::size_t index, float otherwise) const;

  bool has(std::string_view name) const { return source_.attributes.contains(name); }
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {}) const;
  float real(std::string_view name, float otherwise) const;
  std::string text(std::string_view name, const std::string& otherwise) const;
  /// Empty if the attribute is left out.
  integers list(std::string_view name) const;
  std::vector<float> reals(std::string_view name) const;
  strings texts(std::string_view name) const;
  const graph& body(std::string_view name) const;
  /// A list that was the attribute `name` before opset `since`, and is an input from then on.
  integers moved_list(std::string_view name, std::size_t index, std::int64_t since) const;

  void refuse_if(bool is_set, std::string_view attribute_name) const;

  /// Gives the node's second output, then its third, and so on.
  void add_output(value_id id) { outputs_.push_back(id); }
  /// Returns all the node's outputs.
  std::vector<value_id> outputs_by(rule what);

  const node& source() const { return source_; }

 private:
  template <class T>
  const T* find(std::string_view name) const;

  const node& source_;
  std::vector<value_id> inputs_;
  std::vector<value_id> outputs_;
  std::int64_t opset_;
};

/// An axis, counted from the end if negative, as an index below `rank`.
std::size_t axis_of(std::int64_t axis, std::size_t rank);
/// The same for a list, in which none may occur twice.
dims axes_of(const integers& axes, std::size_t rank);

/// The shape of the node's first input, which must have an axis 1.
dims shape_with_channels(const node_context& node);

/// How one of ONNX's operators becomes operations.
struct operator_rule {
  std::string_view op_type;
  rule apply;
};

/// Each is in a file of its name.
std::span<const operator_rule> elementwise_rules();
std::span<const operator_rule> computing_rules();
std::span<const operator_rule> reducing_rules();
std::span<const operator_rule> recurrent_rules();
std::span<const operator_rule> shaping_rules();
std::span<const operator_rule> indexing_rules();
std::span<const operator_rule> resizing_rules();

/// The function of one element that ONNX calls `op_type`, if there is one. `parameter` is given
/// the number, name and default of each of its attributes.
std::optional<activation> activation_named(
    std::string_view op_type,
    const std::function<float(std::size_t, std::string_view, float)>& parameter);

/// The tensor that a Constant node holds, if it is of a kind that can be read.
std::optional<tensor> constant_of(const node& source);

}  // namespace flagrace::kernels::model
