#pragma once

#include <functional>

#include "results/stats/confirmation.hpp"

namespace flagrace::matrix {

/// Takes pairs of undisturbed runs until they bear the race out, contradict it, or have used up
/// `seconds`. There is always one pair, and there are a few more if the first are far from the
/// race. `take_pair` gets the pair's number, and gives the logarithm of the winner's speedup in it.
/// The names and the method are left for the caller to fill in.
results::confirmation_record confirm_alone(const std::function<double(int)>& take_pair,
                                           const results::ratio& raced, double margin,
                                           double seconds);

}  // namespace flagrace::matrix
