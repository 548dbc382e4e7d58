#pragma once

#include <optional>
#include <plaqos/operators/coarse/detail/level_shape.hpp>

namespace plaqos::detail {

/// A fine site within its block.
struct Place {
  int slot = -1;  ///< negative if this place is empty
  int exits = 0;  ///< bit h is set if hop h leaves the block
};

/// The prolongation P. Its columns are the test vectors, cut into blocks and chiralities and made
/// orthonormal, so that P† P = 1 and P commutes with gamma_5.
class Transfer {
 public:
  /// `block` divides the local extents, and holds at least `vectors` numbers of one chirality.
  /// One source on the even part, for which a cycle waits on the reading of P, takes P in
  /// `cycle_precision`.
  Transfer(const LevelShape& fine, const Coordinates& block, int vectors,
           Precision cycle_precision = Precision::float32);

  const LevelShape& fine() const { return fine_; }
  const LevelShape& coarse() const { return coarse_; }
  const Coordinates& block() const { return block_; }

  /// From one source for each test vector, on all parts.
  void set_test_vectors(const FieldSpan& vectors);

  /// fine = P coarse, on the parts that `fine` covers.
  void prolong(const FieldSpan& fine, const FieldSpan& coarse) const;

  /// coarse = P† fine, where `fine` counts as zero on a part that it does not cover. With `exit`,
  /// also on the sites from which that hop stays in the block.
  void restrict(const FieldSpan& coarse, const FieldSpan& fine,
                std::optional<int> exit = std::nullopt) const;

 private:
  friend struct TransferAccess;

  bool takes_rounded(const FieldSpan& fine) const;

  LevelShape fine_, coarse_;
  Coordinates block_;
  int places_;    ///< of one block in one part
  Buffer table_;  ///< a Place for each [block][part][place]
  /// For each hop the places from which it may leave a block, and then all places.
  Buffer listed_places_;
  std::array<int, 10> list_starts_{};
  Buffer columns_;
  Buffer rounded_;  ///< the rows of the even part in 16 bits, or empty
};

}  // namespace plaqos::detail
