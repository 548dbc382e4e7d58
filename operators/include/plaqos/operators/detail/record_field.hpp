#pragma once

#include <optional>
#include <plaqos/comm/lattice.hpp>
#include <plaqos/core/detail/buffer.hpp>

namespace plaqos::detail {

class RankGroups;

/// The memory behind `SiteRecords` on both parities: in double precision, and in each lower one
/// that is asked for. It is filled through `data` in double precision, before any other is.
class RecordField {
 public:
  /// All zero, with `records` records of `length` reals on each parity. 16-bit numbers reach up to
  /// `bound`; if that is absent, up to the largest that the field holds.
  RecordField(const Lattice& lattice, std::string label, int records, int length,
              std::optional<double> bound = std::nullopt);
  /// A copy of `whole`, whose records are in the order of `vector_record`, on each group's lattice.
  RecordField(const RecordField& whole, const RankGroups& groups);

  /// The records of one parity. A lower precision is rounded from double when first asked for.
  std::byte* data(Precision precision, int parity) const;
  void reserve(Precision precision) const { data(precision, 0); }

  /// What 16-bit numbers are multiplied by. Without a bound given, it is 0 until they are made.
  double fixed_scale() const;

  /// Of one parity.
  std::size_t bytes(Precision precision) const;

 private:
  void round_to(Precision precision) const;

  Lattice lattice_;
  std::string label_;
  int records_, length_;
  mutable std::optional<double> bound_;
  mutable std::array<Buffer, 3> copies_;
};

}  // namespace plaqos::detail
