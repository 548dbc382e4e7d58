#include "ranks.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <iostream>

namespace plaqos::app {
namespace {

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

std::string spaced(std::string words) {
  if (!words.empty()) words.pop_back();
  std::replace(words.begin(), words.end(), '\0', ' ');
  return words;
}

}  // namespace

bool is_first_rank() { return own_rank() == 0; }

std::optional<std::string> argument_difference(const std::vector<std::string>& arguments) {
  std::string own;
  for (const std::string& argument : arguments) own += argument + '\0';
  std::string first = own;
  int length = static_cast<int>(first.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
  first.resize(length);
  MPI_Bcast(first.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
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
