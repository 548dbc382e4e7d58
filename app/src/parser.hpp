#pragma once

#include "command.hpp"

namespace plaqos::app {

/// Stores the arguments in their targets, and returns the subcommand that they name. That is null
/// if they ask for help or the version, which is then printed. Throws if one is wrong.
Command* parse(const std::vector<std::string>& words,
               const std::vector<std::unique_ptr<Command>>& commands,
               const std::vector<Argument>& common);

}  // namespace plaqos::app
