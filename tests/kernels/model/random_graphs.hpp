#pragma once

#include <cstdint>

#include "kernels/model/host/graph.hpp"
#include "kernels/model/host/graph_builder.hpp"

namespace flagrace::kernels::model::testing {

/// A few layers over 1-D to 3-D images, with odd sizes, groups, dilations, padding and branches.
graph random_image_graph(std::uint64_t seed);

/// A few layers over rows of features, for batches on both sides of every tile and panel size.
graph random_row_graph(std::uint64_t seed);

/// A layer of ParticleNet over points of this shape, [batch][channels][points]: each point meets
/// its nearest neighbours.
graph neighbour_graph(std::uint64_t seed, const dims& shape, std::size_t neighbours,
                      std::size_t filters);

/// A layer of an interaction network, in which matrices of ones pair all the points up.
graph all_pairs_graph(std::uint64_t seed, const dims& shape, std::size_t filters);

/// One of those two, a recurrent layer, a reduction, a TopK or a separable or wide convolution, in
/// odd sizes.
graph random_layer_graph(std::uint64_t seed);

inline std::string integer_list(graph_builder& net, const integers& values) {
  return net.constant(tensor::of_integers({values.size()}, values));
}

}  // namespace flagrace::kernels::model::testing
