#pragma once

#include <mpi.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

// How the ranks of the command start and end together.

namespace plaqos::app {

bool is_first_rank(MPI_Comm comm = MPI_COMM_WORLD);

/// The ranks of a group: those of --ranks-per-lattice, or all. Throws unless that divides them.
int group_size(std::optional<int> ranks_per_lattice);

/// Collective. Only the first rank of `comm` does `work`; all get what it returns, or its error.
std::string from_first_rank(MPI_Comm comm, const std::function<std::string()>& work);

/// Collective. The `text` that rank `root` passes.
std::string text_of_rank(int root, MPI_Comm comm, std::string text);

/// Collective. How this rank's arguments differ from the first rank's, if they do.
std::optional<std::string> argument_difference(const std::vector<std::string>& arguments);

/// Collective. True if any rank has an error, and then the lowest such rank prints its own.
bool any_rank_failed(const std::optional<std::string>& error);

}  // namespace plaqos::app
