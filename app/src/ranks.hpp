#pragma once

#include <optional>
#include <string>
#include <vector>

// How the ranks of the command start and end together.

namespace plaqos::app {

bool is_first_rank();

/// Collective. How this rank's arguments differ from the first rank's, if they do.
std::optional<std::string> argument_difference(const std::vector<std::string>& arguments);

/// Collective. True if any rank has an error, and then the lowest such rank prints its own.
bool any_rank_failed(const std::optional<std::string>& error);

}  // namespace plaqos::app
