#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/instruction_sets.hpp"

namespace flagrace {

/// The first line of a file under /proc or /sys; empty if there is none.
std::string system_value(const std::string& path);

std::string cpu_name();
/// The maker's family and model numbers, as `6-143`.
std::string cpu_model_number();
/// The CPU's features as /proc/cpuinfo spells them.
const strings& cpu_features();
/// The width of its SVE registers; 0 without SVE.
int cpu_sve_bits();
/// Equal on machines where `-march=native` means the same.
std::string cpu_identity();

/// The CPUs that this process may use.
std::vector<int> allowed_cpus();
/// How many of them it can keep busy, within the control group's quota.
std::size_t usable_cpu_count();
/// Memory that can be had without swapping, within the control group's limit.
std::uint64_t available_bytes();
/// Raises the limit on open files as far as is allowed and useful, and returns it.
std::uint64_t raise_open_file_limit();

std::string host_name();
/// The distribution and the kernel.
std::string system_name();

}  // namespace flagrace
