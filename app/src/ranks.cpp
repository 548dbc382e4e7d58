#include "ranks.hpp"

#include <algorithm>
#include <climits>
#include <iostream>
#include <plaqos/core/error.hpp>

namespace plaqos::app {
namespace {

int own_rank(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

std::string spaced(std::string words) {
  if (!words.empty()) words.pop_back();
  std::replace(words.begin(), words.end(), '\0', ' ');
  return words;
}

}  // namespace

bool is_first_rank(MPI_Comm comm) { return own_rank(comm) == 0; }

int group_size(std::optional<int> ranks_per_lattice) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int size = ranks_per_lattice.value_or(ranks);
  if (ranks % size != 0) {
    throw Error("--ranks-per-lattice " + std::to_string(size) +
                " does not divide the number of ranks, " + std::to_string(ranks));
  }
  return size;
}

std::string text_of_rank(int root, MPI_Comm comm, std::string text) {
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, root, comm);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, comm);
  return text;
}

std::string from_first_rank(MPI_Comm comm, const std::function<std::string()>& work) {
  std::string text;
  int has_failed = 0;
  try {
    if (own_rank(comm) == 0) text = work();
  } catch (const std::exception& error) {
    text = error.what();
    has_failed = 1;
  }
  MPI_Bcast(&has_failed, 1, MPI_INT, 0, comm);
  text = text_of_rank(0, comm, text);
  if (has_failed != 0) throw Error(text);
  return text;
}

std::optional<std::string> argument_difference(const std::vector<std::string>& arguments) {
  std::string own;
  for (const std::string& argument : arguments) own += argument + '\0';
  const std::string first = text_of_rank(0, MPI_COMM_WORLD, own);
  if (own == first) return std::nullopt;
  return "the arguments must be the same on every rank, but rank 0 has '" + spaced(first) +
         "' and rank " + std::to_string(own_rank()) + " has '" + spaced(own) + "'";
}

bool any_rank_failed(const std::optional<std::string>& error) {
  int lowest = error ? own_rank() : INT_MAX;
  MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (lowest == own_rank()) std::cerr << "plaqos: " + *error + '\n';
  return lowest != INT_MAX;
}

}  // namespace plaqos::app
