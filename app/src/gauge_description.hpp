#pragma once

#include "command.hpp"

namespace plaqos::app {

/// Adds the keys of the subcommand `gauge`, and the file's lattice.
void describe(Report& report, const GaugeFile& file);

/// Adds what reading a file found out, in keys that start with `prefix`.
void add_verdicts(Report& report, const std::string& prefix, const GaugeFileInfo& info);

}  // namespace plaqos::app
