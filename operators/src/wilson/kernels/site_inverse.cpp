// What is computed once from the blocks of a site term: their inverses and determinants.

#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/core/detail/require.hpp>

#include <plaqos/operators/wilson/detail/site_term_access.hpp>

namespace plaqos::detail {
namespace {

constexpr Precision exact = Precision::float64;

/// Of C² + mu² - epsilon². Past it, the inverse would keep under four digits.
constexpr double worst_condition = 1e12;

/// Inverts each block and stores the result if there is room for it. The first term is 0 at a sound
/// site; at a singular one it counts the sites from there to the end of the lattice, so that its
/// maximum finds the first. The second term is 1 where C is not positive.
struct InvertBlocks {
  Geometry geometry;
  SiteTermAccess<exact> term;
  int parity;

  PLAQOS_INLINE std::array<double, 2> operator()(int /*segment*/, int site) const {
    if (invert(site, 0) && invert(site, 1)) {
      return {0, is_positive(site, 0) && is_positive(site, 1) ? 0.0 : 1.0};
    }
    return {static_cast<double>(volume_of(geometry.global_extent) -
                                geometry.global_lexicographic(geometry.coordinates(parity, site))),
            1};
  }

  PLAQOS_INLINE bool is_positive(int site, int chirality) const {
    const CholeskyFactors<double> factors(term.block(site, chirality), term.least_pivot);
    bool positive = true;
    PLAQOS_UNROLL
    for (int k = 0; k < 6; ++k) positive = positive && factors.inverse_pivot(k) > 0;
    return positive;
  }

  PLAQOS_INLINE bool invert(int site, int chirality) const {
    const ChiralBlock<double> c = term.block(site, chirality);
    const CholeskyFactors<double> factors = term.factorise(c);
    double size = term.mu * term.mu + term.epsilon * term.epsilon;
    for (const double element : c.diagonal) size += element * element / 6;
    for (const Complex<double> element : c.triangle) size += norm2(element) / 3;
    const double limit = worst_condition / size;

    const int block = block_record(site, chirality);
    for (int j = 0; j < 6; ++j) {
      HalfSpinor<double> column{};
      column[j].re = 1;
      column = factors.solve(column);
      if (!(std::abs(factors.inverse_pivot(j)) < limit)) return false;
      for (int i = j; i < 6; ++i) {
        if (!(norm2(column[i]) < limit * limit)) return false;
      }
      if (term.inverse.data == nullptr) continue;
      if (!has_gpu_shapes && term.has_whole_inverse) {
        column = twisted_product(c, chirality == 0 ? -term.mu : term.mu, column);
        for (int i = 0; i < 6; ++i) {
          term.whole_inverse().set(block, 12 * j + 2 * i, column[i].re);
          term.whole_inverse().set(block, 12 * j + 2 * i + 1, column[i].im);
        }
        continue;
      }
      if (!term.is_twisted) column = c * column;
      term.inverse.set(block, j, column[j].re);
      for (int i = j + 1; i < 6; ++i) {
        const int place = 6 + i * (i - 1) + 2 * j;
        term.inverse.set(block, place, column[i].re);
        term.inverse.set(block, place + 1, column[i].im);
      }
    }
    return true;
  }
};

struct LogDeterminantTerms {
  SiteTermAccess<exact> term;
  SliceSites empty_first, empty_last;

  PLAQOS_INLINE std::array<double, 1> operator()(int /*segment*/, int site) const {
    if (empty_first.holds(site) || empty_last.holds(site)) return {0};
    double sum = 0;
    PLAQOS_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
      const CholeskyFactors<double> factors = term.factorise(term.block(site, chirality));
      double product = 1;
      PLAQOS_UNROLL
      for (int k = 0; k < 6; ++k) product *= factors.inverse_pivot(k);
      sum -= std::log(std::abs(product));
    }
    return {sum};
  }
};

Coordinates site_at(std::int64_t lexicographic, const Coordinates& extents) {
  Coordinates x{};
  for (int mu = 0; mu < 4; ++mu) {
    x[mu] = static_cast<int>(lexicographic % extents[mu]);
    lexicographic /= extents[mu];
  }
  return x;
}

}  // namespace

SiteTerm::SiteTerm(const Lattice& on, std::shared_ptr<const RecordField> clover_term,
                   const WilsonOptions& options)
    : lattice(on),
      flavours(options.epsilon ? 2 : 1),
      diagonal(1 / (2 * options.kappa)),
      mu(options.mu),
      epsilon(options.epsilon.value_or(0)),
      openqcd(options.openqcd),
      clover(std::move(clover_term)) {
  if (!clover) {
    const double square = diagonal * diagonal + mu * mu;
    require(std::abs(square - epsilon * epsilon) * worst_condition > square,
            "the site term is singular at every site: 1/(2 kappa)^2 + mu^2 equals epsilon^2");
    return;
  }
  if (options.clover_inverse == CloverInverse::stored) {
    inverse =
        block_field(lattice, "clover inverse", (stores_whole_inverse(*this) ? 2 : 1) * block_reals);
  }
  const LatticeState& state = lattice.state();
  double from_end = 0;
  for (const int parity : {0, 1}) {
    const InvertBlocks invert{state.geometry, {*this, parity, Dagger::no, CacheUse::keep}, parity};
    const auto [singular, indefinite] = reduce<Combine::max, 2>(
        state, "plaqos::invert_clover", state.geometry.half_volume(), invert);
    from_end = std::max(from_end, singular);
    is_positive = is_positive && indefinite == 0;
  }
  require(from_end == 0, "the clover block at site ",
          comma_list(site_at(lattice.volume() - std::llround(from_end), lattice.extents())),
          " is singular, or too nearly so to be inverted; change kappa, csw or the twist");
}

void SiteTerm::reserve(Precision precision) const {
  if (clover) clover->reserve(precision);
  if (inverse) inverse->reserve(precision);
}

double SiteTerm::trace_log(int parity) const {
  // The two chiralities of C² + mu² - epsilon² have the determinant of a doublet's site term, and
  // the squared modulus of that of one flavour.
  const double share = flavours / 2.0;
  if (!clover) {
    const double square = diagonal * diagonal + mu * mu - epsilon * epsilon;
    return share * 12 * std::log(std::abs(square)) * static_cast<double>(lattice.volume()) / 2;
  }
  const LatticeState& state = lattice.state();
  const LogDeterminantTerms terms{{*this, parity, Dagger::no, CacheUse::keep},
                                  {state.geometry, openqcd ? 0 : -1},
                                  {state.geometry, openqcd ? lattice.extents()[3] - 1 : -1}};
  return share * reduce<Combine::sum, 1>(state, "plaqos::clover_trace_log",
                                         state.geometry.half_volume(), terms)[0];
}

}  // namespace plaqos::detail
