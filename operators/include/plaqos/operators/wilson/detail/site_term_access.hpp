#pragma once

#include <limits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/block_times_spinor.hpp>
#include <plaqos/core/detail/memory_hints.hpp>
#include <plaqos/core/detail/site_records.hpp>
#include <plaqos/operators/wilson/detail/site_term.hpp>
#include <plaqos/operators/wilson/detail/spinor_access.hpp>

namespace plaqos::detail {

/// The clover term and its inverse have a record for each block.
PLAQOS_INLINE int block_record(int site, int chirality) { return site_record(site, chirality, 2); }

inline bool stores_whole_inverse(const SiteTerm& term) {
  return !has_gpu_shapes && term.is_twisted() && term.flavours == 1;
}

/// The sites of one parity on a global time slice.
struct SliceSites {
  SliceSites(const Geometry& geometry, int t)
      : first(std::clamp(t - geometry.origin[3], -1, geometry.extent[3]) * geometry.half_slice()),
        count(geometry.half_slice()) {}

  PLAQOS_INLINE bool holds(int site) const { return static_cast<unsigned>(site - first) < count; }

  int first;
  unsigned count;
};

/// Whether a kernel has the registers to hold both blocks of the clover term beside one column.
enum class Registers { spare, scarce };

/// What a kernel uses to apply the SiteTerm of one parity, or its inverse.
template <Precision P>
struct SiteTermAccess {
  using Real = RealOf<P>;
  using Block = ChiralBlock<Real>;

  SiteRecords<P, clover_reals> clover;  ///< without data if there is no clover term
  SiteRecords<P, block_reals> inverse;  ///< without data unless it is stored
  float clover_scale, inverse_scale;
  Real diagonal, mu, epsilon;
  Real second_mu;  ///< for every second column: -mu if that is a second flavour
  Real shift;      ///< mu² - epsilon²
  Real least_pivot;
  bool is_twisted, can_eliminate, has_whole_inverse;
  Dagger adjoint;
  SliceSites first_slice, last_slice;  ///< 1 and T-2
  Real first_diagonal, last_diagonal;

  SiteTermAccess(const SiteTerm& term, int parity, Dagger dagger, CacheUse use)
      : clover{term.clover ? term.clover->data(P, parity) : nullptr, use},
        inverse{term.inverse ? term.inverse->data(P, parity) : nullptr, use},
        clover_scale(static_cast<float>(term.clover ? term.clover->fixed_scale() : 0)),
        inverse_scale(static_cast<float>(term.inverse ? term.inverse->fixed_scale() : 0)),
        diagonal(static_cast<Real>(term.diagonal)),
        mu(static_cast<Real>(dagger == Dagger::yes ? -term.mu : term.mu)),
        epsilon(static_cast<Real>(term.epsilon)),
        second_mu(term.flavours == 2 ? -mu : mu),
        shift(static_cast<Real>((term.mu - term.epsilon) * (term.mu + term.epsilon))),
        least_pivot(std::numeric_limits<Real>::epsilon() * diagonal * diagonal),
        is_twisted(term.is_twisted()),
        can_eliminate(term.eliminates()),
        has_whole_inverse(stores_whole_inverse(term)),
        adjoint(dagger),
        first_slice(term.lattice.state().geometry, 1),
        last_slice(term.lattice.state().geometry, term.lattice.extents()[3] - 2),
        first_diagonal(
            static_cast<Real>(term.diagonal + (term.openqcd ? term.openqcd->cf_first - 1 : 0))),
        last_diagonal(
            static_cast<Real>(term.diagonal + (term.openqcd ? term.openqcd->cf_last - 1 : 0))) {}

  /// A warp starts to fetch the blocks of its sites.
  PLAQOS_INLINE void prefetch(int site) const {
    if (clover.data != nullptr) clover.prefetch_tile(2 * site);
  }

  /// C, where there is a clover term.
  PLAQOS_INLINE Block block(int site, int chirality) const {
    const Real mean = first_slice.holds(site)  ? first_diagonal
                      : last_slice.holds(site) ? last_diagonal
                                               : diagonal;
    const auto k = load(clover, clover_scale, site, chirality);
    Block c;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int i = 0; i < 3; ++i) {
      c.diagonal[i] = mean + k[i];
      c.diagonal[3 + i] = mean - k[i];
      c.triangle[i] = {k[3 + 2 * i], k[4 + 2 * i]};
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int j = 0; j < 3; ++j) c.below(3 + i, j) = {k[9 + 6 * i + 2 * j], k[10 + 6 * i + 2 * j]};
    }
    c.below(4, 3) = -c.below(1, 0);
    c.below(5, 3) = -c.below(2, 0);
    c.below(5, 4) = -c.below(2, 1);
    return c;
  }

  PLAQOS_INLINE SiteRecords<P, 2 * block_reals> whole_inverse() const {
    return {inverse.data, inverse.cache_use};
  }

  /// Of C² + mu² - epsilon².
  PLAQOS_INLINE CholeskyFactors<Real> factorise(const Block& c) const {
    return {shifted_square(c, shift), least_pivot};
  }

  /// Of one block of A, if `can_eliminate`.
  PLAQOS_INLINE TriangularFactors<Real> triangular_factors(int site, int chirality) const {
    return {block(site, chirality), chirality == 0 ? mu : -mu, least_pivot};
  }

  /// sums += b A y, for N columns of y from `first`. Of a doublet, N and `first` are even.
  template <Registers Use = Registers::spare, std::size_t N>
  PLAQOS_SHARED_CODE void add_product(int site, Real b, const Spinors<P>& y, int first,
                                      Columns<Real, N>& sums) const {
    if (clover.data == nullptr) {
      add_half_product(diagonal, site, 0, b, y, first, sums);
      add_half_product(diagonal, site, 1, b, y, first, sums);
    } else if constexpr (N == 1 && Use == Registers::spare) {
      add_half_product(block(site, 0), site, 0, b, y, first, sums);
      add_half_product(block(site, 1), site, 1, b, y, first, sums);
    } else {
      PLAQOS_KEEP_LOOP
      for (int chirality = 0; chirality < 2; ++chirality) {
        add_half_product(block(site, chirality), site, chirality, b, y, first, sums);
      }
    }
  }

  /// v = A⁻¹ v, likewise. Each block is loaded and factorised once for all of v.
  template <std::size_t N>
  PLAQOS_SHARED_CODE void divide(int site, Columns<Real, N>& v) const {
    // The tests stand outside the loops, so that both blocks are asked for at once.
    if (clover.data == nullptr) {
      divide_without_clover(v);
    } else if (inverse.data != nullptr) {
      divide_by_stored(site, v);
    } else if (P != Precision::float64 && can_eliminate) {
      // This has two thirds of the arithmetic, but needs more registers than doubles can spare.
      eliminate(site, v);
    } else {
      PLAQOS_UNROLL
      for (int chirality = 0; chirality < 2; ++chirality) {
        const Block c = block(site, chirality);
        multiply_by_conjugate(c, chirality, v);
        const CholeskyFactors<Real> factors = factorise(c);
        PLAQOS_UNROLL
        for (std::size_t s = 0; s < N; ++s) v[s][chirality] = factors.solve(v[s][chirality]);
      }
    }
  }

  /// The same, if `can_eliminate`.
  template <std::size_t N>
  PLAQOS_INLINE void eliminate(int site, Columns<Real, N>& v) const {
    // The halves change places, since an index into registers must be a constant.
    PLAQOS_KEEP_LOOP
    for (int chirality = 0; chirality < 2; ++chirality) {
      const TriangularFactors<Real> factors = triangular_factors(site, chirality);
      PLAQOS_UNROLL
      for (std::size_t s = 0; s < N; ++s) v[s] = {{v[s][1], factors.solve(v[s][0])}};
    }
  }

  template <std::size_t N>
  PLAQOS_INLINE void divide_without_clover(Columns<Real, N>& v) const {
    multiply_by_conjugate(diagonal, 0, v);
    multiply_by_conjugate(diagonal, 1, v);
    const Real square = diagonal * diagonal + shift;
    const Real factor = reciprocal(std::abs(square) < least_pivot ? least_pivot : square);
    PLAQOS_UNROLL
    for (std::size_t s = 0; s < N; ++s) v[s] = factor * v[s];
  }

 private:
  template <int Reals>
  PLAQOS_INLINE static std::array<Real, Reals> load(const SiteRecords<P, Reals>& records,
                                                    float scale, int site, int chirality) {
    return records.template load<Reals>(block_record(site, chirality), 0, scale);
  }

  /// (c + sign T) h on one chirality, where c is a block or a number, and `h(s)` is column s.
  template <std::size_t N, class Factor, class Halves>
  PLAQOS_INLINE std::array<HalfSpinor<Real>, N> twisted(const Factor& c, Real sign, int chirality,
                                                        const Halves& h) const {
    const Real gamma5 = chirality == 0 ? sign : -sign;
    std::array<HalfSpinor<Real>, N> old, product;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int s = 0; s < int{N}; ++s) {
      old[s] = h(s);
      product[s] = twisted_product(c, gamma5 * (s % 2 == 0 ? mu : second_mu), old[s]);
    }
    if constexpr (N % 2 == 0) {
      if (epsilon == 0) return product;  // or a NaN in one source would spread to the next
      PLAQOS_UNROLL_ON_CPU_TOO
      for (std::size_t s = 0; s < N; ++s) product[s] = product[s] + -sign * epsilon * old[s ^ 1];
    }
    return product;
  }

  /// One chirality of v = (c - T) v.
  template <class Factor, std::size_t N>
  PLAQOS_INLINE void multiply_by_conjugate(const Factor& c, int chirality,
                                           Columns<Real, N>& v) const {
    const auto product = twisted<N>(c, -1, chirality, [&](int s) { return v[s][chirality]; });
    PLAQOS_UNROLL_ON_CPU_TOO
    for (std::size_t s = 0; s < N; ++s) v[s][chirality] = product[s];
  }

  template <class Factor, std::size_t N>
  PLAQOS_INLINE void add_half_product(const Factor& c, int site, int chirality, Real b,
                                      const Spinors<P>& y, int first,
                                      Columns<Real, N>& sums) const {
    const auto product =
        twisted<N>(c, 1, chirality, [&](int s) { return y.load_half(first + s, site, chirality); });
    PLAQOS_UNROLL
    for (std::size_t s = 0; s < N; ++s) {
      // An index into registers must be a constant.
      if (chirality == 0) sums[s][0] = sums[s][0] + b * product[s];
      if (chirality == 1) sums[s][1] = sums[s][1] + b * product[s];
    }
  }

  template <std::size_t N>
  PLAQOS_INLINE void divide_by_stored(int site, Columns<Real, N>& v) const {
    if constexpr (!has_gpu_shapes) {
      if (has_whole_inverse) {
        for (int chirality = 0; chirality < 2; ++chirality) {
          const auto m = load(whole_inverse(), inverse_scale, site, chirality);
          for (ChiralSpinor<Real>& column : v)
            column[chirality] = general_product(m, adjoint, column[chirality]);
        }
        return;
      }
    }
    if (is_twisted) {
      PLAQOS_UNROLL
      for (int chirality = 0; chirality < 2; ++chirality) {
        multiply_by_conjugate(block(site, chirality), chirality, v);
      }
    }
    PLAQOS_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
      const auto reals = load(inverse, inverse_scale, site, chirality);
      Block stored;
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int i = 0; i < 6; ++i) stored.diagonal[i] = reals[i];
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int i = 0; i < 15; ++i) stored.triangle[i] = {reals[6 + 2 * i], reals[7 + 2 * i]};
      PLAQOS_UNROLL_ON_CPU_TOO
      for (std::size_t s = 0; s < N; ++s) v[s][chirality] = stored * v[s][chirality];
    }
  }
};

}  // namespace plaqos::detail
