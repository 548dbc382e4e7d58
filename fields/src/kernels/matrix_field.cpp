#include <plaqos/fields/detail/matrix_field.hpp>
#include <plaqos/fields/detail/site_staging.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>

namespace plaqos::detail {
namespace {

enum class Way { out, in };

template <class Real>
struct CopySites {
  Matrices<Real> field;
  ColourMatrix<double>* values;
  int count, first_site;
  Way way;

  PLAQOS_INLINE void operator()(int i) const {
    const int site = first_site + i / count;
    if (way == Way::out) {
      values[i] = cast<double>(field.load(site, i % count));
    } else {
      field.store(site, i % count, cast<Real>(values[i]));
    }
  }
};

void copy_sites(const MatrixField& field, const SiteStaging& staging, int first_site, int sites,
                Way way) {
  with_real(field.precision(), [&]<class Real>() {
    auto* values = reinterpret_cast<ColourMatrix<double>*>(staging.data());
    launch(field.lattice().queue(), "plaqos::copy_matrices", sites * field.count(),
           CopySites<Real>{field, values, field.count(), first_site, way});
  });
}

struct ExtremeTerms {
  Matrices<double> links;

  PLAQOS_INLINE std::array<double, 5> operator()(const Site& x, int mu) const {
    const ColourMatrix<double> u = links(x, mu);
    if (norm2(u) == 0) return {0, 0, 0, 0, 1};
    return {largest_part(u[0], largest_part(u[1], largest_part(u[2]))), norm2(u) / 3,
            norm2(u * adjoint(u) - ColourMatrix<double>::identity()),
            norm2(determinant(u) - Complex<double>{1, 0}), 0};
  }
};

/// A hash of each link and its place, in pieces so short that their sums have no rounding.
struct FingerprintTerms {
  Matrices<double> links;

  PLAQOS_INLINE static std::uint64_t mixed(std::uint64_t hash, double number) {
    hash = (hash ^ std::bit_cast<std::uint64_t>(number)) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
  }

  PLAQOS_INLINE std::array<double, 3> operator()(const Site& x, int mu) const {
    const ColourMatrix<double> u = links(x, mu);
    std::uint64_t hash = 4 * x.geometry().global_lexicographic(x.local()) + mu;
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) hash = mixed(mixed(hash, u[k / 3][k % 3].re), u[k / 3][k % 3].im);
    const auto piece = [&](int shift) { return static_cast<double>(hash >> shift & 0xFFFFU); };
    return {piece(16), piece(32), piece(48)};
  }
};

struct SignatureTerms {
  Matrices<double> links;

  PLAQOS_INLINE std::array<double, 2> operator()(const Site& x, int mu) const {
    const ColourMatrix<double> u = links(x, mu);
    std::uint64_t hash = 4 * x.geometry().global_lexicographic(x.local()) + mu;
    const auto weight = [&](int shift) {
      return static_cast<double>(hash >> shift & 0xFFFFU) * 0x1p-15 - 1;
    };
    Complex<double> sum{};
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) {
      hash = FingerprintTerms::mixed(FingerprintTerms::mixed(hash, 1), 2);
      sum = multiply_add(Complex<double>{weight(24), weight(48)}, u[k / 3][k % 3], sum);
    }
    return {sum.re, sum.im};
  }
};

template <class Real>
struct CopyLink {
  Matrices<Real> out;
  Matrices<double> in;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    out.store(x, mu, cast<Real>(in(x, mu)));
  }
};

}  // namespace

void MatrixField::import_sites(int first_site, std::span<const std::complex<double>> values) const {
  const SiteStaging staging(lattice().state(), 9 * count(), values.size());
  staging.upload(values, [&](int first, int sites) {
    copy_sites(*this, staging, first_site + first, sites, Way::in);
  });
}

void MatrixField::export_sites(int first_site, std::span<std::complex<double>> values) const {
  const SiteStaging staging(lattice().state(), 9 * count(), values.size());
  staging.download(values, [&](int first, int sites) {
    copy_sites(*this, staging, first_site + first, sites, Way::out);
  });
}

MatrixExtremes measure_extremes(const MatrixField& links) {
  const auto worst =
      reduce_links<Combine::max>(links.lattice(), "plaqos::measure_links", ExtremeTerms{links});
  return {worst[0], std::sqrt(worst[1]), std::sqrt(worst[2]), std::sqrt(worst[3]),
          worst[4] > 0 ? ZeroLinks::some : ZeroLinks::none};
}

std::uint64_t fingerprint(const MatrixField& links) {
  std::uint64_t all = 0;
  for (const double sum : reduce_links<Combine::sum>(links.lattice(), "plaqos::fingerprint",
                                                     FingerprintTerms{links})) {
    all = (all << 21) + static_cast<std::uint64_t>(sum);
  }
  return all;
}

std::array<double, 2> signature(const MatrixField& links) {
  const auto sums =
      reduce_links<Combine::sum>(links.lattice(), "plaqos::signature", SignatureTerms{links});
  const double size = std::sqrt(4.0 * static_cast<double>(links.lattice().volume()));
  return {sums[0] / size, sums[1] / size};
}

void copy_links(const MatrixField& out, const MatrixField& in) {
  with_real(out.precision(), [&]<class Real>() {
    for_each_link(in.lattice(), "plaqos::copy_links", CopyLink<Real>{out, in});
  });
}

}  // namespace plaqos::detail
