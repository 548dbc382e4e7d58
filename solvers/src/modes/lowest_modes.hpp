#pragma once

#include "mode_problem.hpp"

namespace plaqos::detail {

/// The largest count whose search, in this precision, takes no more memory than `bytes`.
int most_modes(const ModeProblem& problem, Precision precision, double bytes);

}  // namespace plaqos::detail
