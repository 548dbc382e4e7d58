#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

/// The weight of one path of each kind.
struct PathWeights {
  double one_link, three_staple, five_staple, seven_staple, lepage;
};

inline constexpr PathWeights hisq_first_level{1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0};

constexpr PathWeights hisq_second_level(double naik_epsilon) {
  return {1 + naik_epsilon / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8};
}

constexpr double hisq_naik_weight(double naik_epsilon) { return -(1 + naik_epsilon) / 24; }

enum class Output { replace, add };

/// Room for the two inner layers of staples, T and B. Each has three matrices for every direction
/// mu that is smeared at once: one for each direction across it, in order.
struct StapleRoom {
  /// Whether so many rooms for all four directions leave most of a GPU's memory free.
  static bool is_spare(const Lattice& lattice, Precision precision, int rooms);

  /// For all four directions, which then share their loads of the links, if `rooms` of these are
  /// spare. Else for one. The results have the same bits.
  static StapleRoom make(const Lattice& lattice, Precision precision = Precision::float64,
                         int rooms = 1);

  /// Of the same size.
  StapleRoom another() const;

  int directions() const { return t.count() / 3; }

  MatrixField t, b;
};

struct StapleLayers {
  MatrixHalo t, b;
};

/// The weighted paths in the directions from `first_mu` on, as three layers of staples. Each path
/// takes its one step along mu from `middle`: the links themselves in smearing, and a derivative in
/// the force.
struct NestedStaples {
  const MatrixHalo& sides;
  LinkFormat format;  ///< with 12 reals the sides are SU(3), and their third row is not read
  const MatrixHalo& middle;
  int first_mu;
  PathWeights weights;

  /// Makes the inner layers, for as many directions as there is room for.
  StapleLayers nest(const StapleRoom& room) const;

  /// Puts the outer staples around them, for the same links of `fat`. T is read only to add
  /// paths of one staple that `weights` has left out.
  void close(const MatrixField& fat, Output output, const StapleLayers& layers,
             double three_staple = 0) const;
};

/// One level of smearing: the weighted sum of paths. With a Lepage term, `u` must be unitary: see
/// `mend_lepage_term`. All fields have one precision, and `fat` is not `u`.
void fatten(const MatrixField& fat, const MatrixHalo& u, const PathWeights& weights,
            const StapleRoom& room, LinkFormat format = LinkFormat::reals18);

/// 12 reals if these links are in SU(3) to rounding, and else 18.
LinkFormat shortest_side_format(const MatrixExtremes& extremes);

/// weight * U_mu(x) U_mu(x + mu) U_mu(x + 2 mu)
void lengthen(const MatrixField& long_links, const MatrixField& u, double weight);

/// Nested staples take a step out and back for 1, but along a zero link it is 0. This mends `fat`,
/// which they made from `sides` and `middle` with the Lepage weight `lepage`.
void mend_lepage_term(const MatrixField& fat, const MatrixHalo& sides, const MatrixField& middle,
                      double lepage);

/// out = in (in† in)^(-1/2), or zero where `in` is; the two may be the same field.
void project_to_unitary(const MatrixField& out, const MatrixField& in);

}  // namespace plaqos::detail
