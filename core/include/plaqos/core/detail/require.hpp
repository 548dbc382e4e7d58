#pragma once

#include <plaqos/core/error.hpp>
#include <plaqos/core/types.hpp>
#include <sstream>
#include <string>

namespace plaqos::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

/// As the command line takes them: "X,Y,Z,T".
inline std::string comma_list(const Coordinates& x) {
  return text(x[0], ',', x[1], ',', x[2], ',', x[3]);
}

inline char direction_name(int mu) { return "xyzt"[mu]; }

}  // namespace plaqos::detail
