#pragma once

#include <stdexcept>

namespace plaqos {

/// What Plaqos throws. A collective call throws the same message on every rank.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace plaqos
