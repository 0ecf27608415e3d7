#pragma once

// The parts of the report that the console and Markdown share.

#include "results/print/document/document.hpp"

namespace flagrace::results {

/// The whole report, from the machine to the closing sentence.
document report(const summary& results);

/// Whether the whole report would scroll past many screens.
bool is_large(const summary& results);
/// The mean over the workloads, the largest gains and losses, and how many rows are in doubt.
document brief_report(const summary& results);

/// Machines, compilers, libraries, metadata and the command line.
void add_context(document& to, const summary& results);

/// The workload's name, with the machine's if there are several.
std::string title_of(const summary& results, const ranking& where);

/// Variants that are not `ok`, unchecked ones, identical ones; the method, the confirmation and the
/// ranking's notes.
void add_remarks(document& to, const summary& results, const ranking& where);

/// One sentence that says what won, or that the leaders cannot be told apart. Not escaped.
std::string conclusion(const summary& results);

// Each of these adds nothing where there is nothing to show.
/// Each variant over all workloads.
void add_mean_table(document& to, const summary& results);
void add_time_tables(document& to, const summary& results, const ranking& where);
/// Where there is one variant and so nothing to compare: a line for each workload.
void add_workload_table(document& to, const summary& results);
void add_machine_tables(document& to, const summary& results);
void add_gpu_table(document& to, const summary& results, const ranking& where);
void add_throughput_table(document& to, const summary& results, const ranking& where);
void add_counter_table(document& to, const summary& results, const ranking& where);
void add_phase_tables(document& to, const summary& results, const ranking& where);
void add_layer_tables(document& to, const summary& results, const ranking& where);
void add_crossover_tables(document& to, const summary& results);

}  // namespace flagrace::results
