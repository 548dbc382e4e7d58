#pragma once

#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/operators/coarse/detail/level_operator.hpp>
#include <plaqos/operators/coarse/detail/transfer.hpp>

namespace plaqos::detail {

/// The neighbours of each site of a coarse level, and the halo that brings those on other ranks.
class CoarseStencil {
 public:
  explicit CoarseStencil(const LevelShape& shape);

  /// For each [slot][hop], the neighbour's slot in its part, or ~g for ghost site g.
  const int* neighbours(int part) const { return neighbours_.data<int>() + 8 * part * slots_; }

  const GhostZone& zone() const { return zone_; }

 private:
  int slots_;
  GhostZone zone_;
  Buffer neighbours_;
};

/// Dense matrices at each site of a level, as [position][matrix][column][row].
struct CoarseMatrices {
  int per_site = 0;
  Buffer numbers{};
  Buffer scales{};  ///< a float for each matrix, if they have 16 bits
};

/// The Galerkin product P† M P or P† X⁻¹ M P, in single precision.
struct CoarseLinks {
  /// Operators will round their hops to `hop_precision`, which is float32 or fixed16.
  CoarseLinks(const LevelOperator& fine, const Transfer& transfer, CoarseForm form,
              Precision hop_precision);

  LevelShape shape;
  CoarseStencil stencil;
  Precision precision;
  Buffer site_terms, hops;  ///< one and eight matrices a site
};

}  // namespace plaqos::detail
