#pragma once

#include <limits>
#include <plaqos/core/detail/chiral_block.hpp>
#include <plaqos/core/detail/site_records.hpp>
#include <plaqos/operators/wilson/detail/site_term.hpp>

namespace plaqos::detail {

/// What a kernel uses to apply the SiteTerm of one parity, or its inverse.
template <Precision P>
struct SiteTermAccess {
  using Real = RealOf<P>;
  using Block = ChiralBlock<Real>;

  SiteRecords<P, 2 * clover_reals> clover;  ///< without data if there is no clover term
  SiteRecords<P, 2 * block_reals> inverse;  ///< without data unless it is stored
  Real clover_scale, inverse_scale;
  Real diagonal, mu, epsilon;
  Real shift;  ///< mu² - epsilon²
  Real least_pivot;
  bool is_twisted;

  SiteTermAccess(const SiteTerm& term, int parity, Dagger dagger, CacheUse use)
      : clover{term.clover ? term.clover->data(P, parity) : nullptr, use},
        inverse{term.inverse ? term.inverse->data(P, parity) : nullptr, use},
        clover_scale(static_cast<Real>(term.clover ? term.clover->fixed_scale() : 0)),
        inverse_scale(static_cast<Real>(term.inverse ? term.inverse->fixed_scale() : 0)),
        diagonal(static_cast<Real>(term.diagonal)),
        mu(static_cast<Real>(dagger == Dagger::yes ? -term.mu : term.mu)),
        epsilon(static_cast<Real>(term.epsilon)),
        shift(static_cast<Real>((term.mu - term.epsilon) * (term.mu + term.epsilon))),
        least_pivot(std::numeric_limits<Real>::epsilon() * diagonal * diagonal),
        is_twisted(term.is_twisted()) {}

  /// C, where there is a clover term.
  PLAQOS_INLINE Block block(int site, int chirality) const {
    const auto k = load<clover_reals>(clover, clover_scale, site, chirality);
    Block c;
    PLAQOS_UNROLL
    for (int i = 0; i < 3; ++i) {
      c.diagonal[i] = diagonal + k[i];
      c.diagonal[3 + i] = diagonal - k[i];
      c.triangle[i] = {k[3 + 2 * i], k[4 + 2 * i]};
      PLAQOS_UNROLL
      for (int j = 0; j < 3; ++j) c.below(3 + i, j) = {k[9 + 6 * i + 2 * j], k[10 + 6 * i + 2 * j]};
    }
    c.below(4, 3) = -c.below(1, 0);
    c.below(5, 3) = -c.below(2, 0);
    c.below(5, 4) = -c.below(2, 1);
    return c;
  }

  /// Of C² + mu² - epsilon².
  PLAQOS_INLINE CholeskyFactors<Real> factorise(const Block& c) const {
    return {shifted_square(c, shift), least_pivot};
  }

  /// v = A v. With two `Flavours`, v holds doublets, flavour fastest.
  template <int Flavours, std::size_t N>
  PLAQOS_INLINE void multiply(int site, std::array<Spinor<Real>, N>& v) const {
    if (clover.data == nullptr) return multiply_without_clover<Flavours>(1, v);
    PLAQOS_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
      multiply_half<Flavours>(block(site, chirality), 1, chirality, v);
    }
  }

  /// v = A⁻¹ v. Each block is loaded and factorised once for all of v.
  template <int Flavours, std::size_t N>
  PLAQOS_INLINE void divide(int site, std::array<Spinor<Real>, N>& v) const {
    if (clover.data == nullptr) return divide_without_clover<Flavours>(v);
    if (inverse.data != nullptr) return divide_by_stored<Flavours>(site, v);
    PLAQOS_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
      const Block c = block(site, chirality);
      multiply_half<Flavours>(c, -1, chirality, v);
      const CholeskyFactors<Real> factors = factorise(c);
      PLAQOS_UNROLL
      for (std::size_t s = 0; s < N; ++s) v[s][chirality] = factors.solve(v[s][chirality]);
    }
  }

 private:
  template <int Reals>
  PLAQOS_INLINE static std::array<Real, Reals> load(const SiteRecords<P, 2 * Reals>& records,
                                                    Real scale, int site, int chirality) {
    std::array<Real, Reals> reals = records.template load<Reals>(site, chirality * Reals);
    PLAQOS_UNROLL
    for (int k = 0; k < Reals; ++k) reals[k] *= P == Precision::fixed16 ? scale : 1;
    return reals;
  }

  /// One chirality of v = (c + sign T) v, where c is a block or a number.
  template <int Flavours, class Factor, std::size_t N>
  PLAQOS_INLINE void multiply_half(const Factor& c, Real sign, int chirality,
                                   std::array<Spinor<Real>, N>& v) const {
    const Real twist = chirality == 0 ? sign * mu : -sign * mu;
    PLAQOS_UNROLL
    for (std::size_t s = 0; s < N; s += Flavours) {
      const HalfSpinor<Real> up = v[s][chirality];
      v[s][chirality] = c * up + twist * times_i(up);
      if constexpr (Flavours == 2) {
        const HalfSpinor<Real> down = v[s + 1][chirality];
        v[s][chirality] = v[s][chirality] + -sign * epsilon * down;
        v[s + 1][chirality] = c * down + -twist * times_i(down) + -sign * epsilon * up;
      }
    }
  }

  template <int Flavours, std::size_t N>
  PLAQOS_INLINE void multiply_without_clover(Real sign, std::array<Spinor<Real>, N>& v) const {
    multiply_half<Flavours>(diagonal, sign, 0, v);
    multiply_half<Flavours>(diagonal, sign, 1, v);
  }

  template <int Flavours, std::size_t N>
  PLAQOS_INLINE void divide_without_clover(std::array<Spinor<Real>, N>& v) const {
    multiply_without_clover<Flavours>(-1, v);
    const Real square = diagonal * diagonal + shift;
    const Real factor = reciprocal(std::abs(square) < least_pivot ? least_pivot : square);
    PLAQOS_UNROLL
    for (std::size_t s = 0; s < N; ++s) v[s] = factor * v[s];
  }

  template <int Flavours, std::size_t N>
  PLAQOS_INLINE void divide_by_stored(int site, std::array<Spinor<Real>, N>& v) const {
    if (is_twisted) {
      PLAQOS_UNROLL
      for (int chirality = 0; chirality < 2; ++chirality) {
        multiply_half<Flavours>(block(site, chirality), -1, chirality, v);
      }
    }
    PLAQOS_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
      const auto reals = load<block_reals>(inverse, inverse_scale, site, chirality);
      Block stored;
      PLAQOS_UNROLL
      for (int i = 0; i < 6; ++i) stored.diagonal[i] = reals[i];
      PLAQOS_UNROLL
      for (int i = 0; i < 15; ++i) stored.triangle[i] = {reals[6 + 2 * i], reals[7 + 2 * i]};
      PLAQOS_UNROLL
      for (std::size_t s = 0; s < N; ++s) v[s][chirality] = stored * v[s][chirality];
    }
  }
};

}  // namespace plaqos::detail
