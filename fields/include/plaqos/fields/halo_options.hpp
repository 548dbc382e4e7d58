#pragma once

#include <plaqos/core/types.hpp>

namespace plaqos {

/// How many steps a halo reaches in each direction, forward and back.
struct Depth {
  Coordinates steps;

  // Implicit, so that a number or four in braces serve.
  Depth(int all) : steps{all, all, all, all} {}
  Depth(int x, int y, int z, int t) : steps{x, y, z, t} {}

  /// In direction mu alone.
  static Depth along(int mu, int steps);
};

/// When a halo gets other ranks' sites.
enum class Fetch {
  each_loop,  ///< before each loop or sum that captures it, so that it follows its field
  once,       ///< when it is made: you promise to read no value that is written after that
  next_loop   ///< the same, but during the next loop or sum over its field's lattice
};

}  // namespace plaqos
