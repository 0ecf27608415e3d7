#pragma once

#include "kernels/model/host/network.hpp"

namespace flagrace::kernels::model {

/// A network with the same outputs and less work, for graph networks above all:
///
/// - A product with a constant matrix of zeros and a few ones becomes a gather.
/// - A dense layer over edges, whose features are those of their ends, is applied to the far fewer
///   ends instead. The edges then gather the results.
network rewritten(const network& net);

}  // namespace flagrace::kernels::model
