#pragma once

#include <string>
#include <string_view>

namespace flagrace::results {

/// An SVG picture that needs no script, font or style sheet from elsewhere. `folded` has a line
/// `outer;inner;innermost WEIGHT` for each stack; other lines are passed over. Frames too narrow
/// to see are left out. It may be saved as a file or placed inside HTML.
std::string flame_graph_svg(std::string_view folded, std::string_view title);

/// The graph of `slower`, coloured by how much of each frame's time `faster` saves. `time_ratio` is
/// the whole time of `faster` over that of `slower`.
std::string differential_flame_graph_svg(std::string_view slower, std::string_view faster,
                                         double time_ratio, std::string_view title);

}  // namespace flagrace::results
