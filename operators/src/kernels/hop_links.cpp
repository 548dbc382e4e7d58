#include <plaqos/comm/detail/rank_groups.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/fields/detail/boundary_phases.hpp>
#include <plaqos/fields/halo.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>
#include <plaqos/operators/detail/hop_link_access.hpp>

namespace plaqos::detail {
namespace {

/// A format holds links that come back from it this close, relative to their scale.
constexpr double holding_tolerance = 1e-13;

template <class Action>
decltype(auto) with_reals(LinkFormat format, const Action& action) {
  switch (format) {
    case LinkFormat::reals8:
      return action.template operator()<8>();
    case LinkFormat::reals9:
      return action.template operator()<9>();
    case LinkFormat::reals12:
      return action.template operator()<12>();
    case LinkFormat::reals13:
      return action.template operator()<13>();
    default:
      return action.template operator()<18>();
  }
}

template <int N>
struct RoundTripErrors {
  Matrices<double> links;
  double inverse_scale;

  PLAQOS_INLINE double operator()(const Site& x, int mu) const {
    const ColourMatrix<double> link = inverse_scale * links(x, mu);
    return norm2(expand_link<N, double>(compress_link<N>(link), {1, 0}) - link);
  }
};

double round_trip_error(const MatrixField& links, LinkFormat format, double scale) {
  if (format == LinkFormat::reals18) return 0;
  return with_reals(format, [&]<int N>() {
    return std::sqrt(reduce_links<Combine::max>(links.lattice(), "plaqos::try_link_format",
                                                RoundTripErrors<N>{links, 1 / scale}));
  });
}

LinkFormat choose_format(const MatrixField& links, const HopLinkOptions& options, double scale) {
  if (options.format == LinkFormat::automatic) {
    if (tuning().links != LinkFormat::automatic) return tuning().links;
    return *std::find_if(options.built.begin(), options.built.end(), [&](LinkFormat format) {
      return round_trip_error(links, format, scale) <= holding_tolerance;
    });
  }
  const int reals = reals_of(options.format);
  if (std::count(options.built.begin(), options.built.end(), options.format) == 0) {
    std::string built;
    for (const LinkFormat format : options.built) {
      built += text(built.empty() ? "" : ", ", reals_of(format));
    }
    fail(options.name, " cannot be stored in ", reals, " reals; the formats built for them have ",
         built);
  }
  const double error = round_trip_error(links, options.format, scale);
  require(error <= holding_tolerance, reals, " reals cannot hold these ", options.name,
          ": they are not ", reals % 2 == 1 ? "U(3)" : "SU(3)",
          " matrices times one scale, and would change by ", error,
          "; use 18 reals or the automatic format");
  return options.format;
}

/// The largest real that a link of the format stores, once it is divided by `scale`.
double stored_bound(LinkFormat format, const MatrixExtremes& extremes, double scale,
                    const BoundaryPhases& boundary) {
  if (format != LinkFormat::reals18 || extremes.largest_element == 0) return 1;
  // A boundary phase can turn the whole modulus of an element into its real or imaginary part.
  const bool real_phases = std::all_of(boundary.begin(), boundary.end(),
                                       [](std::complex<double> z) { return z.imag() == 0; });
  return extremes.largest_element / scale * (real_phases ? 1 : std::sqrt(2.0));
}

/// Writes the forward and the backward link of each site in one direction.
template <int N>
struct PackLinks {
  LinkHalo links;
  std::array<HopLinkAccess<Precision::float64, N>, 2> by_parity;
  Complex<double> boundary;
  SitePhases site_phases;
  int mu, reach;
  double inverse_scale;

  PLAQOS_INLINE void operator()(const Site& x, int backward) const {
    const Site far_end = x.step(mu, backward == 1 ? -reach : reach);
    const int sign = site_phases == SitePhases::staggered ? staggered_sign(x.coordinates(), mu) : 1;
    Complex<double> factor{sign * inverse_scale, 0};
    // On a very short lattice, a long link crosses the boundary more than once.
    for (int k = std::abs(far_end.crossings(mu)); k > 0; --k) factor *= boundary;

    const Reals<double, N> stored = compress_link<N>(factor * links(x.step(mu, -backward * reach)));
    const auto& target = by_parity[x.parity()];
    const int hop = 2 * mu + backward;
    for (int k = 0; k < N; ++k)
      target.records.set(x.geometry().index(x.local()), hop * N + k, stored[k]);
  }
};

}  // namespace

HopLinks::HopLinks(const MatrixField& links, const HopLinkOptions& options)
    : lattice_(links.lattice()),
      boundary_(checked_phases(lattice_.state().comm, options.boundary)) {
  lattice_.state().comm.require_shared("the link format", {options.format});
  const MatrixExtremes extremes = require_finite(links, text("the ", options.name).c_str());
  if (extremes.largest_row_norm > 0) scale_ = extremes.largest_row_norm;
  format_ = choose_format(links, options, scale_);

  const Geometry& geometry = lattice_.state().geometry;
  const int reals = reals_of(format_);
  const double bound = stored_bound(format_, extremes, scale_, boundary_);
  records_.emplace(lattice_, options.name, geometry.padded_half_volume(), 8 * reals, bound);
  with_reals(format_, [&]<int N>() {
    for (int mu = 0; mu < 4; ++mu) {
      const PackLinks<N> pack{MatrixHalo(links.slice(mu, 1), Depth::along(mu, options.reach)),
                              {{{*this, 0, CacheUse::keep}, {*this, 1, CacheUse::keep}}},
                              cast<double>(boundary_[mu]),
                              options.site_phases,
                              mu,
                              options.reach,
                              1 / scale_};
      for_each_part<2, 1, Versions::one>(lattice_, "plaqos::pack_links", pack);
    }
  });
}

HopLinks::HopLinks(const HopLinks& whole, const RankGroups& groups)
    : lattice_(groups.lattice()),
      boundary_(whole.boundary_),
      format_(whole.format_),
      scale_(whole.scale_),
      records_(std::in_place, whole.records(), groups) {}

double HopLinks::scale(Precision precision) const {
  // The other formats are brought back to [-1, 1] before they are expanded.
  const bool whole_numbers = precision == Precision::fixed16 && format_ == LinkFormat::reals18;
  return whole_numbers ? scale_ * records_->fixed_scale() : scale_;
}

}  // namespace plaqos::detail
