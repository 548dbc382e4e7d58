#pragma once

#include "../../io/src/gauge_header.hpp"
#include "../../io/src/npy_header.hpp"

namespace plaqos::test {

/// `bytes` must outlive the result. A read outside them throws std::logic_error.
detail::FileBytes in_memory(std::string_view bytes);

/// Gives `bytes` to every header parser, and returns whether one takes them. A parser may refuse
/// with a plaqos::Error in plain text; whatever else goes wrong throws something else.
bool is_accepted(std::string_view bytes);

}  // namespace plaqos::test
