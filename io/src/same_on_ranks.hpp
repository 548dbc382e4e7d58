#pragma once

#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {

inline std::string first_ranks_text(const Communicator& comm, std::string words) {
  comm.broadcast(words, 0);
  return words;
}

/// Throws on every rank unless all pass the same `words`. `what` names them.
inline void require_same_text(const Communicator& comm, const char* what,
                              const std::string& words) {
  const std::string first = first_ranks_text(comm, words);
  comm.agree([&] {
    require(words == first, what, " must be the same on every rank, but rank 0 has '",
            first.c_str(), "' and rank ", comm.rank(), " has '", words.c_str(), "'");
  });
}

}  // namespace plaqos::detail
