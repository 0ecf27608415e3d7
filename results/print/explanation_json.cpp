#include <nlohmann/json.hpp>

#include "results/data/encode.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {

std::string print_explanation_json(const explanation& told) {
  using nlohmann::ordered_json;
  strings functions;
  for (const blamed_function& function : told.functions) functions.push_back(function.name);
  for (const blamed_function& function : told.functions) {
    for (const std::string& caller : function.callers) {
      if (!contains(functions, caller)) functions.push_back(caller);
    }
  }
  // These are always there. The rest is as run.json holds it, without what is empty.
  ordered_json whole = {{"kind", told.kind},
                        {"flags", told.flags},
                        {"files", told.files},
                        {"functions", functions},
                        {"repair", nullptr}};
  ordered_json stored = ordered_json::parse(encode_explanation(told));
  if (stored.contains("functions")) stored["blamed"] = ordered_json(stored["functions"]);
  stored.erase("functions");
  whole.update(stored);
  return whole.dump(2, ' ', false, ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace flagrace::results
