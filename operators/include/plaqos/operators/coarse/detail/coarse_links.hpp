#pragma once

#include <map>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/operators/coarse/detail/level_operator.hpp>
#include <plaqos/operators/coarse/detail/transfer.hpp>

namespace plaqos::detail {

/// The neighbours of each site of a coarse level, and the halo that brings those on other ranks.
class CoarseStencil {
 public:
  explicit CoarseStencil(const LevelShape& shape);

  /// For each [slot][hop], the neighbour's slot in its part, or ~g for ghost site g.
  const int* neighbours(int part) const { return neighbours_.data<int>() + 8 * part * slots_; }

  int ghost_sites() const { return face_start_[8]; }
  /// For each ghost site of a neighbour, the slot in `part` that fills it.
  const int* sent_slots(int part) const { return sent_.data<int>() + part * ghost_sites(); }
  /// Its buffers are [ghost site][source][number]. Made when first asked for.
  Exchange& exchange(int sources) const;

 private:
  const LatticeState& lattice_;
  int slots_, site_numbers_;
  std::array<int, 9> face_start_{};
  Buffer neighbours_, sent_;
  mutable std::map<int, Exchange> exchanges_;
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
