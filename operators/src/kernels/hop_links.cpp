#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/matrix_access.hpp>
#include <plaqos/operators/detail/hop_link_access.hpp>

#include "boundary_phases.hpp"
#include "round_records.hpp"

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
  HaloBox box;
  Matrices<double> links;
  double inverse_scale;

  PLAQOS_INLINE std::array<double, 1> operator()(int /*segment*/, int i) const {
    const int volume = box.geometry.volume;
    const ColourMatrix<double> link = inverse_scale * links(i / volume, box.site(i % volume));
    return {norm2(expand_link<N, double>(compress_link<N>(link), {1, 0}) - link)};
  }
};

double round_trip_error(const MatrixField& links, LinkFormat format, double scale) {
  if (format == LinkFormat::reals18) return 0;
  const HaloBox box = halo_box(links);
  return with_reals(format, [&]<int N>() {
    return std::sqrt(reduce<Combine::max, 1>(links.lattice().state(), "plaqos::try_link_format",
                                             4 * box.geometry.volume,
                                             RoundTripErrors<N>{box, links, 1 / scale})[0]);
  });
}

LinkFormat choose_format(const MatrixField& links, const HopLinkOptions& options, double scale) {
  if (options.format == LinkFormat::automatic) {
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

/// Writes the four forward or the four backward links of each site.
template <int N>
struct PackLinks {
  HaloBox box;
  Matrices<double> links;
  std::array<SiteRecords<Precision::float64, 8 * N>, 2> records;
  std::array<Complex<double>, 4> boundary;
  SitePhases site_phases;
  int reach, backward;
  double inverse_scale;

  PLAQOS_INLINE void operator()(int lexicographic) const {
    const Geometry& geometry = box.geometry;
    const Coordinates x = geometry.coordinates(lexicographic);
    const Coordinates global = geometry.to_global(x);
    for (int mu = 0; mu < 4; ++mu) {
      const int sign = site_phases == SitePhases::staggered ? staggered_sign(global, mu) : 1;
      Complex<double> factor{sign * inverse_scale, 0};
      // On a very short lattice, a long link crosses the boundary more than once.
      const int extent = geometry.global_extent[mu];
      const int from_edge = backward == 1 ? extent - 1 - global[mu] : global[mu];
      for (int k = 0; k < (from_edge + reach) / extent; ++k) factor = factor * boundary[mu];

      const Reals<double, N> stored = compress_link<N>(factor * links(mu, box.site(x)));
      for (int k = 0; k < N; ++k) {
        records[geometry.parity(x)].set(geometry.index(x), (2 * mu + backward) * N + k, stored[k]);
      }
    }
  }
};

}  // namespace

HopLinks::HopLinks(const MatrixField& links, const HopLinkOptions& options)
    : lattice_(links.lattice()),
      name_(options.name),
      boundary_(checked_phases(lattice_.state().comm, options.boundary)) {
  lattice_.state().comm.require_shared("the link format", {1.0 * reals_of(options.format)});
  const MatrixExtremes extremes = require_finite(links, text("the ", name_).c_str());
  if (extremes.largest_row_norm > 0) scale_ = extremes.largest_row_norm;
  format_ = choose_format(links, options, scale_);
  // A boundary phase can turn the whole modulus of an element into its real or imaginary part.
  if (format_ == LinkFormat::reals18 && extremes.largest_element > 0) {
    const bool real_phases = std::all_of(boundary_.begin(), boundary_.end(),
                                         [](std::complex<double> z) { return z.imag() == 0; });
    largest_stored_ = extremes.largest_element / scale_ * (real_phases ? 1 : std::sqrt(2.0));
  }

  MatrixField behind(lattice_, "shifted " + name_);
  shift_links(behind, links, -1);
  if (options.reach > 1) {
    MatrixField further(lattice_, "shifted " + name_);
    for (int step = 1; step < options.reach; ++step) {
      shift_links(further, behind, -1);
      std::swap(further, behind);
    }
  }

  constexpr Precision exact = Precision::float64;
  copies_[static_cast<int>(exact)] = lattice_.state().allocate(name_, 2 * bytes(exact));
  with_reals(format_, [&]<int N>() {
    for (const int backward : {0, 1}) {
      const PackLinks<N> pack{
          halo_box(links),
          backward == 1 ? behind : links,
          {{{data(exact, 0), CacheUse::keep}, {data(exact, 1), CacheUse::keep}}},
          {cast<double>(boundary_[0]), cast<double>(boundary_[1]), cast<double>(boundary_[2]),
           cast<double>(boundary_[3])},
          options.site_phases,
          options.reach,
          backward,
          1 / scale_};
      launch<128>(lattice_.queue(), "plaqos::pack_links", pack.box.geometry.volume, pack);
    }
  });
}

std::size_t HopLinks::bytes(Precision precision) const {
  const std::size_t sites = lattice_.state().geometry.padded_half_volume();
  return sites * 8 * reals_of(format_) * real_bytes(precision);
}

double HopLinks::scale(Precision precision) const {
  // The other formats are brought back to [-1, 1] before they are expanded.
  const bool whole_numbers = precision == Precision::fixed16 && format_ == LinkFormat::reals18;
  return whole_numbers ? scale_ * largest_stored_ / fixed_max : scale_;
}

std::byte* HopLinks::data(Precision precision, int parity) const {
  Buffer& copy = copies_[static_cast<int>(precision)];
  if (copy.bytes() == 0) {
    copy = lattice_.state().allocate(name_ + " in lower precision", 2 * bytes(precision));
    const int sites = 2 * lattice_.state().geometry.padded_half_volume();
    const double factor = precision == Precision::fixed16 ? fixed_max / largest_stored_ : 1;
    with_reals(format_, [&]<int N>() {
      with_precision(precision, [&]<Precision P>() {
        launch(lattice_.queue(), "plaqos::round_links", sites,
               RoundRecords<P, 8 * N>{{copy.data(), CacheUse::keep},
                                      {data(Precision::float64, 0), CacheUse::keep},
                                      factor});
      });
    });
  }
  return copy.data() + parity * bytes(precision);
}

}  // namespace plaqos::detail
