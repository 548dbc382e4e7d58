#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>
#include <plaqos/operators/detail/record_field.hpp>
#include <vector>

namespace plaqos::detail {

enum class SitePhases { none, staggered };

struct HopLinkOptions {
  const char* name;  ///< for messages and labels
  int reach;         ///< sites that a link spans
  SitePhases site_phases;
  BoundaryPhases boundary;
  LinkFormat format;
  std::vector<LinkFormat> built;  ///< the formats that the hop is compiled for, smallest first
};

constexpr int reals_of(LinkFormat format) {
  constexpr std::array<int, 6> reals{0, 18, 13, 12, 9, 8};
  return reals[static_cast<int>(format)];
}

/// Links as a hop reads them. Each site keeps its own eight, so a thread reads one contiguous
/// record: for hop 2 mu the link U_mu(x), and for hop 2 mu + 1 the link U_mu(x - reach mu), of
/// which the hop takes the adjoint. Staggered and boundary phases are folded in.
class HopLinks {
 public:
  /// Throws if the links are not finite, or if the format asked for cannot hold them.
  HopLinks(const MatrixField& links, const HopLinkOptions& options);
  /// A copy of `whole` on each group's lattice.
  HopLinks(const HopLinks& whole, const RankGroups& groups);

  const Lattice& lattice() const { return lattice_; }
  LinkFormat format() const { return format_; }
  const BoundaryPhases& boundary() const { return boundary_; }

  const RecordField& records() const { return *records_; }

  /// Makes the copies in `precision`.
  void reserve(Precision precision) const { records_->reserve(precision); }

  /// What a hop multiplies the stored links by.
  double scale(Precision precision) const;

 private:
  Lattice lattice_;
  BoundaryPhases boundary_;
  LinkFormat format_ = LinkFormat::reals18;
  double scale_ = 1;
  std::optional<RecordField> records_;
};

}  // namespace plaqos::detail
