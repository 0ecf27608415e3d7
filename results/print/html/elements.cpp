#include "results/print/html/elements.hpp"

#include <algorithm>
#include <cmath>

#include "results/print/document/numbers.hpp"

namespace flagrace::results::html {
namespace {

markup html_of(const heading& content) { return markup("<h3>{}</h3>\n", content.text); }

markup html_of(const paragraph& content) { return markup("<p>{}</p>\n", content.text); }

markup html_of(const facts& content) {
  markup lines;
  for (const auto& line : content.lines) {
    lines.add("<dt>{}</dt><dd>{}</dd>\n", line.first, line.second);
  }
  return markup("<dl>{}</dl>\n", lines);
}

markup html_of(const table& content) {
  markup headings;
  for (const column& it : content.columns) {
    const markup group = it.group.empty() ? markup() : markup("<small>{}</small>", it.group);
    headings.add(R"(<th scope="col" class="{}">{}{}</th>)", it.is_text ? "text" : "number", group,
                 it.name);
  }
  markup rows;
  for (const strings& cells : content.rows) {
    markup line;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const column& it = content.columns[at];
      if (it.name == "variant") {
        line += variant_cell(cells[at]);
      } else {
        line.add(R"(<td class="{}">{}</td>)", it.is_text ? "text" : "number", cells[at]);
      }
    }
    rows.add("<tr>{}</tr>\n", line);
  }
  markup whole = content.title.empty() ? markup() : markup("<h4>{}</h4>", content.title);
  return whole += table_of("plain", headings, rows);
}

}  // namespace

markup text_heading(std::string_view name) { return markup(R"(<th scope="col">{}</th>)", name); }

markup number_heading(std::string_view name) {
  return markup(R"(<th scope="col" class="number">{}</th>)", name);
}

markup number_cell(std::string_view text, std::optional<double> value) {
  if (!value) return markup(R"(<td class="number" data-sort="">{}</td>)", text);
  return markup(R"(<td class="number" data-sort="{:.7g}">{}</td>)", *value, text);
}

markup time_cell(const std::optional<spread>& times) {
  const std::optional<double> mean = times ? std::optional(times->mean) : std::nullopt;
  return number_cell(time_text(mean), mean);
}

markup variant_cell(std::string_view name, bool is_leader) {
  return markup(R"(<th scope="row" class="variant{}">{}</th>)", is_leader ? " leader" : "", name);
}

markup table_of(std::string_view kind, const markup& headings, const markup& rows) {
  if (rows.empty()) return {};
  return markup(R"(<div class="scroll"><table class="{}"><thead><tr>{}</tr></thead>)"
                "<tbody>\n{}</tbody></table></div>\n",
                kind, headings, rows);
}

markup titled(std::string_view title, std::string_view explanation, const markup& content) {
  if (content.empty()) return {};
  return markup(R"(<h3>{}</h3><p class="hint">{}</p>{})", title, explanation, content);
}

markup folded(std::string_view title, const markup& content, bool is_open) {
  if (content.empty()) return {};
  return markup("<details{}><summary>{}</summary>\n{}</details>\n", is_open ? " open" : "", title,
                content);
}

markup as_html(const document& content) {
  markup whole;
  for (const auto& part : content) {
    whole += std::visit([](const auto& it) { return html_of(it); }, part);
  }
  return whole;
}

std::string_view sign_of(verdict value) {
  switch (value) {
    case verdict::faster:
      return "\u25b2";
    case verdict::slower:
      return "\u25bc";
    case verdict::same:
      return "=";
    case verdict::unsure:
      return "?";
    case verdict::baseline:
      break;
  }
  return "\u25cb";
}

std::string_view sign_of(status value) {
  return value == status::wrong ? "\u2260" : value == status::failed ? "\u2715" : "\u2013";
}

std::vector<double> round_ticks(double low, double high, int most) {
  const double least_step = (high - low) / (most - 1);
  if (!(least_step > 0) || !std::isfinite(least_step)) return {};
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  const double share = least_step / decade;
  const double step = decade * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
  std::vector<double> ticks;
  for (int count = 0; count < most; ++count) {
    const double tick = (std::ceil(low / step) + count) * step;
    if (tick <= high) ticks.push_back(tick);
  }
  return ticks;
}

}  // namespace flagrace::results::html
