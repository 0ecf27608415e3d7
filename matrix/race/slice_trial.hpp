#pragma once

// Whether short calls of a benchmark cost what a call of full length does.

#include "matrix/race/behaviour.hpp"
#include "matrix/race/rehearsal.hpp"

namespace flagrace::matrix {

struct slice_trial {
  subject& raced;
  const workload& work;
  behaviour_watch& watch;
  /// For the plain runs.
  runner_options options;
  /// How long the plain run goes on between slices. Empty if it must not be paused: the slices then
  /// come before and after it.
  std::optional<double> turn_seconds;
};

struct slice_finding {
  /// Why slices will not do; empty if they will.
  std::string objection;
  /// What one takes, with its set-up.
  double slice_seconds = 0;
  /// What a fresh process and a block's slices take on average.
  double block_seconds = 0;
  /// Of the plain run, if one came to its end.
  std::optional<behaviour> seen;
  plain_sample plain;
};

/// Makes a plain run of one variant, and takes slices of it meanwhile, in other processes and just
/// as a race would. A fault is an objection, since the two may only have been in each other's way.
slice_finding try_slices(const slice_trial& trial, const variant& which);

}  // namespace flagrace::matrix
