#include "kernels/model/host/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "kernels/model/host/in_context.hpp"
#include "kernels/model/host/node_context.hpp"

namespace flagrace::kernels::model {
namespace {

/// The float64 reference has to do this much once, at about 2 GFLOP/s.
constexpr double max_flop = 2e11;

constexpr std::int64_t oldest_opset = 6;

const std::map<std::string_view, rule>& rules() {
  static const auto all = [] {
    std::map<std::string_view, rule> found;
    for (const auto some :
         {elementwise_rules(), computing_rules(), reducing_rules(), recurrent_rules(),
          shaping_rules(), indexing_rules(), resizing_rules()}) {
      for (const operator_rule& each : some) found[each.op_type] = each.apply;
    }
    found.erase("");
    return found;
  }();
  return all;
}

/// The node's own name, or else that of its result.
std::string name_of(const node& each) {
  const auto result = std::ranges::find_if_not(each.outputs, &std::string::empty);
  return printable(each.name.empty() && result != each.outputs.end() ? *result : each.name);
}

std::string place_of(const node& each) {
  return fmt::format("node \"{}\" ({})", name_of(each), printable(each.op_type));
}

/// Who defines each name: a node, or null for the inputs and initializers.
std::map<std::string, const node*> definitions(const graph& model) {
  std::map<std::string, const node*> defined = {{"", nullptr}};
  const auto define = [&](const std::string& name, const node* by) {
    if (!name.empty() && !defined.emplace(name, by).second) {
      throw input_error(fmt::format("\"{}\" is defined twice", printable(name)));
    }
  };
  for (const declaration& each : model.inputs) define(each.name, nullptr);
  for (const auto& each : model.initializers) define(each.first, nullptr);
  for (const node& each : model.nodes) {
    for (const std::string& name : each.outputs) define(name, &each);
  }
  return defined;
}

/// The nodes that the outputs depend on, each after those that it reads. The walk is depth-first,
/// so that a result is used soon after it is made.
std::vector<const node*> needed_nodes(const graph& model, const strings& outer_names = {}) {
  auto defined = definitions(model);
  for (const std::string& name : outer_names) defined.emplace(name, nullptr);
  node ends{"", {}, {}, {}, "outputs"};
  for (const declaration& each : model.outputs) ends.inputs.push_back(each.name);
  if (ends.inputs.empty() || contains(ends.inputs, ""))
    throw input_error("the model names no output");

  std::vector<const node*> order;
  std::map<const node*, bool> is_done;
  std::vector<std::pair<const node*, std::size_t>> path = {{&ends, 0}};
  while (!path.empty()) {
    const node* reader = path.back().first;
    const std::size_t own = reader->inputs.size();
    if (path.back().second == own + reader->captures.size()) {
      if (reader != &ends) order.push_back(reader);
      is_done[reader] = true;
      path.pop_back();
      continue;
    }
    const std::size_t next = path.back().second++;
    const std::string& name = next < own ? reader->inputs[next] : reader->captures[next - own];
    const auto found = defined.find(name);
    if (found == defined.end()) {
      throw input_error(fmt::format("{} needs \"{}\", which nothing defines",
                                    reader == &ends ? "an output" : place_of(*reader),
                                    printable(name)));
    }
    if (found->second == nullptr) continue;
    const auto [state, is_new] = is_done.emplace(found->second, false);
    if (is_new) {
      path.emplace_back(found->second, 0);
    } else if (!state->second) {
      throw input_error(fmt::format("the graph has a cycle through {}", place_of(*found->second)));
    }
  }
  return order;
}

/// The nodes that have one fault, by the fault.
using objections = std::map<std::string, strings>;

void add_objections(const graph& model, const std::vector<const node*>& order, objections& found) {
  const auto add_type = [&](element_type type, const std::string& place) {
    if (size_of(type) == 0) found["the type " + name_of(type)].push_back(place);
  };
  for (const declaration& each : model.inputs) {
    add_type(each.type, fmt::format("input \"{}\"", printable(each.name)));
  }
  for (const node* each : order) {
    const std::string place = fmt::format("node \"{}\"", name_of(*each));
    if (each->op_type == "If") {
      for (const auto& entry : each->attributes) {
        const auto* body = std::get_if<subgraph>(&entry.second);
        if (body != nullptr) add_objections(**body, needed_nodes(**body, each->captures), found);
      }
    } else if (!rules().contains(each->op_type)) {
      found["the operator " + printable(each->op_type)].push_back(place);
    }
    for (const std::string& name : each->inputs) {
      const auto held = model.initializers.find(name);
      if (held != model.initializers.end()) add_type(held->second.type, place);
    }
    if (const auto to = each->attributes.find("to"); to != each->attributes.end()) {
      const auto* code = std::get_if<std::int64_t>(&to->second);
      if (code != nullptr) add_type(static_cast<element_type>(*code), place);
    }
  }
}

void check_nodes(const graph& model, const std::vector<const node*>& order) {
  // A model of these alone may name opset 1, since they have not changed from then on.
  static const strings unchanged =
      split("GlobalAveragePool GlobalMaxPool Not Softplus Softsign", " ");
  const auto has_changed = [](const node* each) { return !contains(unchanged, each->op_type); };
  if (model.opset > 0 && model.opset < oldest_opset && std::ranges::any_of(order, has_changed)) {
    throw input_error(fmt::format("the model has opset {}, and flagrace reads those from {} on",
                                  model.opset, oldest_opset),
                      "export it again, or convert it with onnx.version_converter");
  }
  objections found;
  add_objections(model, order, found);
  std::string lines;
  for (const auto& [what, places] : found) {
    lines += fmt::format("\n  {}, in {}", what, places[0]);
    if (places.size() > 1) lines += fmt::format(" and {} more", places.size() - 1);
  }
  if (!lines.empty()) {
    throw input_error("the model uses what flagrace cannot evaluate:" + lines,
                      "export it in float32 and without these; the manual lists the operators");
  }
  if (model.opset < 1) throw input_error("the model names no opset", "export it again");
}

/// Turns nodes into operations.
class analyser {
 public:
  analyser(network& net, std::int64_t opset, fold_budget& budget)
      : net_(net), opset_(opset), budget_(budget) {}

  /// `named` holds the values that the graph may read from outside. Returns its outputs.
  std::vector<value_id> add_graph(const graph& model, const std::vector<const node*>& order,
                                  std::map<std::string, value_id> named) {
    for (const auto& [name, values] : model.initializers) {
      net_.values.push_back({values.type, values.shape, values, true});
      named[name] = net_.values.size() - 1;
    }
    const auto read = [&](const std::string& name) {
      if (name.empty()) return node_context::absent;
      if (named.contains(name)) return named[name];
      throw input_error(fmt::format(
          "\"{}\" is a further output of its node, which is not supported", printable(name)));
    };
    for (const node* each : order) {
      in_context(place_of(*each), [&] {
        std::vector<value_id> inputs;
        for (const std::string& name : each->inputs) inputs.push_back(read(name));
        node_context context(net_, *each, name_of(*each), inputs, opset_, budget_);
        const std::vector<value_id> outputs = each->op_type == "If"
                                                  ? add_branch(context, named)
                                                  : context.outputs_by(rules().at(each->op_type));
        for (std::size_t i = 0; i < std::min(outputs.size(), each->outputs.size()); ++i) {
          named[each->outputs[i]] = outputs[i];
        }
      });
    }
    std::vector<value_id> outputs;
    outputs.reserve(model.outputs.size());
    for (const declaration& each : model.outputs) outputs.push_back(read(each.name));
    return outputs;
  }

 private:
  /// Exporters write an If for what depends on a shape, and shapes are known.
  std::vector<value_id> add_branch(const node_context& context,
                                   const std::map<std::string, value_id>& named) {
    const graph& body =
        context.body(context.scalar_parameter(0, 0) != 0 ? "then_branch" : "else_branch");
    std::map<std::string, value_id> captured;
    for (const std::string& name : context.source().captures) {
      if (named.contains(name)) captured[name] = named.at(name);
    }
    return add_graph(body, needed_nodes(body, context.source().captures), std::move(captured));
  }

  network& net_;
  std::int64_t opset_;
  fold_budget& budget_;
};

network network_of(const graph& model, const std::vector<const node*>& order, const feeds& inputs,
                   fold_budget& budget) {
  network net;
  std::map<std::string, value_id> named;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    net.values.push_back({inputs.at(i).type, inputs[i].shape, inputs[i]});
    net.inputs.push_back(named[model.inputs[i].name] = i);
  }
  net.outputs = analyser(net, model.opset, budget).add_graph(model, order, std::move(named));
  return net;
}

/// A few bytes can ask for gigabytes of constants, so a first pass only adds up the large ones.
network folded_network(const graph& model, const std::vector<const node*>& order,
                       const feeds& inputs) {
  fold_budget sizing{.is_sizing = true};
  try {
    network net = network_of(model, order, inputs, sizing);
    if (!sizing.has_skipped) return net;
  } catch (const input_error&) {
    // Any other fault may be that of a placeholder.
    if (!sizing.has_skipped || sizing.work > fold_budget::most_work) throw;
  }
  fold_budget whole;
  return network_of(model, order, inputs, whole);
}

}  // namespace

void network::prune() {
  std::vector<bool> is_read(values.size());
  for (const value_id id : outputs) is_read[id] = true;
  for (std::size_t i = operations.size(); i-- > 0;) {
    if (!is_read[operations[i].output]) continue;
    for (const value_id id : operations[i].inputs) is_read[id] = true;
  }
  std::erase_if(operations, [&](const operation& each) { return !is_read[each.output]; });
}

strings supported_operators() {
  strings names = {"If"};
  for (const auto& entry : rules()) names.emplace_back(entry.first);
  std::ranges::sort(names);
  return names;
}

void check_supported(const graph& model) { check_nodes(model, needed_nodes(model)); }

network analyse(const graph& model, const feeds& inputs) {
  const std::vector<const node*> order = needed_nodes(model);
  check_nodes(model, order);

  network net = folded_network(model, order, inputs);
  net.prune();

  double flop = 0;
  for (const operation& each : net.operations) flop += flop_of(each, net);
  if (flop > max_flop) {
    throw input_error(fmt::format("one evaluation takes {:.0f} GFLOP, and the limit is {:.0f}",
                                  flop / 1e9, max_flop / 1e9),
                      "use a smaller batch or shape");
  }
  return net;
}

double flop_of(const operation& each, const network& net) {
  const auto real = [](std::size_t count) { return static_cast<double>(count); };
  const dims& in = net.shape(each.inputs[0]);
  const double outputs = real(count_of(net.shape(each.output)));
  const double taps = real(each.window[0].taps * each.window[1].taps * each.window[2].taps);
  switch (each.kind) {
    case operation_kind::combination:
    case operation_kind::unary:
      return outputs;
    case operation_kind::product:
      return 2 * outputs * real(each.transposes_a ? in[0] : in.back());
    case operation_kind::conv:
      return 2 * outputs * taps * real(in[1] / each.groups);
    case operation_kind::max_pool:
    case operation_kind::average_pool:
      return outputs * taps;
    case operation_kind::batch_norm:
      return 2 * outputs;
    case operation_kind::lrn:
      return outputs * real(each.lrn.before + each.lrn.after + 5);
    case operation_kind::softmax:
      return 5 * outputs;
    case operation_kind::reduce:
    case operation_kind::top_k:
      return real(count_of(in));
    case operation_kind::gather:
      return outputs * real(each.terms - 1);
    case operation_kind::recurrent:
      return real(count_of(in)) * real(2 * each.recurrent.size + 3);
    default:
      return 0;
  }
}

}  // namespace flagrace::kernels::model
