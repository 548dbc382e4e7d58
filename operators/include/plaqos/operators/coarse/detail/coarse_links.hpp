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

/// The dense matrices of a coarse operator. Each is stored by columns.
struct CoarseLinks {
  /// The Galerkin product P† M P or P† X⁻¹ M P. `link_precision` is float32 or fixed16.
  CoarseLinks(const LevelOperator& fine, const Transfer& transfer, CoarseForm form,
              Precision link_precision);

  LevelShape shape;
  CoarseStencil stencil;
  Precision precision;
  Buffer site_terms;  ///< [position], single precision
  Buffer hops;        ///< [position][hop]
  Buffer scales;      ///< a float for each matrix of `hops`, if they have 16 bits
};

}  // namespace plaqos::detail
