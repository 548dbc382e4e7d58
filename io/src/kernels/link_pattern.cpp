#include <plaqos/fields/field.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>

#include "examine_link.hpp"

namespace plaqos::detail {
namespace {

using Matrix = ColourMatrix<double>;

PLAQOS_INLINE bool leaves_last_slice(const Site& x, int mu) {
  return x.coordinate(mu) == x.geometry().global_extent[mu] - 1;
}

PLAQOS_INLINE bool negates(const LinkSigns& signs, const Site& x, int mu) {
  return (signs.antiperiodic[mu] && leaves_last_slice(x, mu)) !=
         (signs.staggered_phases && staggered_sign(x.coordinates(), mu) < 0);
}

struct ExamineLink {
  Matrices<double> links;
  Projection projection;

  PLAQOS_INLINE std::array<double, 2> operator()(const Site& x, int mu) const {
    Matrix u = links(x, mu);
    const std::array<double, 2> errors = examine(u, projection);
    links.store(x, mu, u);
    return errors;
  }
};

/// Each part of `LinkSigns` has a link that no other part negates. Those that are negated add a
/// bit: mu for the last link along the axis mu, and 4 for the x link at (0, 0, 0, 1).
struct ProbeSigns {
  Matrices<double> links;

  PLAQOS_INLINE std::array<double, 1> operator()(const Site& x, int mu) const {
    const Coordinates at = x.coordinates();
    const int distance = at[0] + at[1] + at[2] + at[3];
    const bool ends_axis = distance == at[mu] && leaves_last_slice(x, mu);
    const bool shows_phase = mu == 0 && distance == 1 && at[3] == 1;
    if (!ends_axis && !shows_phase) return {0};
    const bool is_negated = determinant(links(x, mu)).re < 0;
    return {is_negated ? static_cast<double>(1 << (ends_axis ? mu : 4)) : 0.0};
  }
};

/// Links that are zero, zero on the boundary in time, negated, and not as `signs` say.
struct CountLinks {
  Matrices<double> links;
  LinkSigns signs;

  PLAQOS_INLINE std::array<double, 4> operator()(const Site& x, int mu) const {
    const Matrix u = links(x, mu);
    if (is_zero_link(u)) return {1, mu == 3 && leaves_last_slice(x, mu) ? 1.0 : 0.0, 0, 0};
    const bool is_negated = determinant(u).re < 0;
    return {0, 0, is_negated ? 1.0 : 0.0, is_negated != negates(signs, x, mu) ? 1.0 : 0.0};
  }
};

struct NegateRows {
  Matrices<double> links;
  LinkSigns signs;
  LinkRows rows;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    if (!negates(signs, x, mu)) return;
    const Matrix u = links(x, mu);
    const double upper = rows == LinkRows::third ? 1 : -1,
                 lower = rows == LinkRows::first_two ? 1 : -1;
    links.store(x, mu, {{upper * u[0], upper * u[1], lower * u[2]}});
  }
};

}  // namespace

Su3Errors examine_links(const MatrixField& links, Projection projection) {
  const std::array<double, 2> worst = reduce_links<Combine::max>(
      links.lattice(), "plaqos::examine_links", ExamineLink{links, projection});
  return {std::sqrt(worst[0]), std::sqrt(worst[1])};
}

LinkPattern find_pattern(const MatrixField& links) {
  const Lattice& lattice = links.lattice();
  const LinkSigns signs = signs_of_bits(static_cast<int>(
      sum_links<Versions::one>(lattice, "plaqos::probe_signs", ProbeSigns{links})[0]));
  const auto [zero, zero_on_boundary, negated, misfits] =
      sum_links<Versions::one>(lattice, "plaqos::count_links", CountLinks{links, signs});
  const std::int64_t slice_sites = lattice.volume() / lattice.extents()[3];
  return {static_cast<std::int64_t>(zero), static_cast<std::int64_t>(negated),
          zero == zero_on_boundary && zero == static_cast<double>(slice_sites),
          misfits == 0 ? std::optional(signs) : std::nullopt};
}

void negate(const MatrixField& links, const LinkSigns& signs, LinkRows rows) {
  if (signs == LinkSigns{}) return;
  for_each_link<3, Versions::one>(links.lattice(), "plaqos::negate_links",
                                  NegateRows{links, signs, rows});
}

}  // namespace plaqos::detail
