#pragma once

#include <cstdint>

#include "kernels/model/host/data_sets.hpp"

namespace flagrace::kernels::model {

/// Inputs of these shapes, made up:
///
/// - A mask, which is known by its name or its type, is all ones, as for a full jet or sentence.
/// - Other floats lie between -1 and 1.
/// - Integers are those of the `example` if it has that shape. Otherwise they range over the table
///   that they look rows up in, or are 0 and 1.
data_set seeded_set(const graph& model, const std::vector<dims>& shapes, const data_set* example,
                    std::uint64_t seed);

}  // namespace flagrace::kernels::model
