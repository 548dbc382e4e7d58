#pragma once

#include <plaqos/io/gauge_file.hpp>

// Where the links of a field are zero or negated. All calls are collective.

namespace plaqos::detail {

/// `su3` brings a link to the nearer of SU(3) and its negative, which gives the same bits as taking
/// the sign out first, and keeps a zero link. It is right only within `su3_tolerance` of these.
enum class Projection { none, su3 };

/// The worst of some links. Each is infinite if a number is not finite.
struct Su3Errors {
  double as_stored = 0;        ///< `GaugeFileInfo::su3_error`
  double but_for_pattern = 0;  ///< the same if links may also be negated or zero
};

/// Returns the errors from before the projection.
Su3Errors examine_links(const MatrixField& links, Projection projection);

/// Numbers the possible signs: a bit for each direction, then one for the phases.
inline constexpr int sign_bits = 5;
constexpr LinkSigns signs_of_bits(int bits) {
  return {{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0}, (bits & 16) != 0};
}

/// A link counts as negated if the real part of its determinant is negative.
struct LinkPattern {
  std::int64_t zero_links = 0, negated_links = 0;
  bool is_open = false;
  /// Empty if the negated links fit none.
  std::optional<LinkSigns> signs = LinkSigns{};
};

LinkPattern find_pattern(const MatrixField& links);

enum class LinkRows { first_two, third, all };

/// In the links that `signs` make negative. A second call undoes the first.
void negate(const MatrixField& links, const LinkSigns& signs, LinkRows rows);

}  // namespace plaqos::detail
