#pragma once

// The worker's end of support/protocol.hpp.

#include <functional>

#include "matrix/subjects/runner/runner.hpp"
#include "support/protocol.hpp"

namespace flagrace::worker {

using protocol::message;
using protocol::numbers;

/// Handles requests, answering each with `done`, until flagrace closes the channel.
void serve(const std::function<void(const message&)>& handle);

void reply(const message& fields);
void reply_reading(const std::string& timer, numbers reading);

/// Gives the variant the status `failed` or `skipped`, and ends the process.
[[noreturn]] void give_up(const char* status, const std::string& reason);

/// Loads a module, or gives up with the loader's reason.
void* load_module(const std::string& path);

/// The range of a `slice` or `layers` request.
matrix::slice slice_of(const message& request);

}  // namespace flagrace::worker
