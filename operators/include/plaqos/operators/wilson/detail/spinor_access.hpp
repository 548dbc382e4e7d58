#pragma once

#include <plaqos/core/detail/hop_spinor.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/fields/detail/field_span.hpp>

namespace plaqos::detail {

/// A *column* is one flavour of one source, flavour fastest. A hop treats all columns alike.
inline int columns_of(const FieldSpan& span) { return span.sources * span.components() / 4; }

/// N columns at one site.
template <class Real, std::size_t N>
using Columns = std::array<ChiralSpinor<Real>, N>;

/// Where the two chiralities of a spinor lie.
template <Precision P>
struct SpinorPlace {
  using Real = RealOf<P>;
  static constexpr int spin_stride = tile_width * vector_bytes(P);

  std::array<const std::byte*, 2> halves;
  int record;

  PLAQOS_INLINE const std::byte* start(int spin) const {
    return halves[spin / 2] + spin % 2 * spin_stride;
  }

  PLAQOS_INLINE ChiralSpinor<Real> load() const {
    ChiralSpinor<Real> v;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int spin = 0; spin < 4; ++spin) {
      v[spin / 2].spins[spin % 2] = load_vector<P>(start(spin), record);
    }
    return v;
  }

  /// project(load(), mu, sign)
  PLAQOS_INLINE HopHalf<Real> load_projected(int mu, Real sign) const {
    if constexpr (P != Precision::fixed16) {
      const ChiralSpinor<Real> v = load();
      return project(HopSpinor<Real>{{v[0], v[1]}}, mu, sign);
    } else {
      // The lower spins are scaled by the multiplications that the projection needs anyway.
      ChiralSpinor<float> whole;
      std::array<float, 4> scales;
      PLAQOS_UNROLL
      for (int spin = 0; spin < 4; ++spin) {
        const Word word = reinterpret_cast<const Word*>(start(spin))[1U * record];
        scales[spin] = std::bit_cast<float>(word.bits[3]);
        PLAQOS_UNROLL
        for (int c = 0; c < 3; ++c) {
          whole[spin / 2].spins[spin % 2][c] =
              complex_from_fixed(word.bits[c], spin < 2 ? scales[spin] : 1);
        }
      }
      const HalfSpinor<float> lower = gamma_block(mu, whole[1]);
      HalfSpinor<float> h;
      PLAQOS_UNROLL
      for (int spin = 0; spin < 2; ++spin) {
        // In x and y, gamma_block swaps the spins.
        const float lower_scale = sign * scales[2 + (mu < 2 ? 1 - spin : spin)];
        h.spins[spin] = whole[0].spins[spin] + lower_scale * lower.spins[spin];
      }
      return h;
    }
  }
};

/// What kernels use to read and write one parity of a Wilson field or a doublet.
template <Precision P>
class Spinors {
 public:
  using Real = RealOf<P>;

  // Implicit, so that a kernel's fields are initialised straight from spans.
  Spinors(const FieldSpan& span)
      : data_(span.data), source_stride_(span.source_stride), doublet_(span.components() / 8) {}

  PLAQOS_INLINE SpinorPlace<P> place(int column, int site) const {
    return {{start(column, 0), start(column, 2)}, record(site)};
  }

  PLAQOS_INLINE ChiralSpinor<Real> load(int column, int site) const {
    return place(column, site).load();
  }

  PLAQOS_INLINE HalfSpinor<Real> load_half(int column, int site, int chirality) const {
    return {{load_vector<P>(start(column, 2 * chirality), record(site)),
             load_vector<P>(start(column, 2 * chirality + 1), record(site))}};
  }

  /// sums += factor times N columns from `first`.
  template <std::size_t N>
  PLAQOS_INLINE void add_to(Columns<Real, N>& sums, Real factor, int first, int site) const {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int s = 0; s < int{N}; ++s) sums[s] = sums[s] + factor * load(first + s, site);
  }

  PLAQOS_INLINE void store(int column, int site, const ChiralSpinor<Real>& v,
                           std::optional<CacheUse> use = {}) const {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int spin = 0; spin < 4; ++spin) {
      store_vector<P>(start(column, spin), record(site), v[spin / 2].spins[spin % 2], use);
    }
  }

 private:
  // Components lie a whole tile apart. Moving the start rather than the record leaves one address
  // to compute for each site.
  PLAQOS_INLINE std::byte* start(int column, int spin) const {
    constexpr int tile_bytes = SpinorPlace<P>::spin_stride;
    return data_ + (column >> doublet_) * source_stride_ + (column & doublet_) * (4 * tile_bytes) +
           spin * tile_bytes;
  }
  PLAQOS_INLINE int record(int site) const {
    return site_record(site, 0, 4 << doublet_, spinor_turn);
  }

  std::byte* data_;
  std::size_t source_stride_;
  int doublet_;  ///< 0 or 1
};

}  // namespace plaqos::detail
