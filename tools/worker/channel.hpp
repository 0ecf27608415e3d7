#pragma once

// The worker's end of support/protocol.hpp.

#include <functional>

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

/// Calls `body`, and gives up if that throws. Returns the exit status.
int guarded(const std::function<void()>& body);

}  // namespace flagrace::worker
