#pragma once

#include <concepts>
#include <plaqos/comm/lattice.hpp>
#include <plaqos/fields/detail/field_span.hpp>
#include <span>
#include <vector>

namespace plaqos {

enum class FermionKind { staggered, wilson, wilson_doublet };

/// Colour vectors at each site: one, one for each spin, or one for each flavour and spin.
constexpr int components_of(FermionKind kind) {
  return kind == FermionKind::staggered ? 1 : kind == FermionKind::wilson ? 4 : 8;
}

struct FieldShape {
  FermionKind kind = FermionKind::staggered;
  int sources = 1;
  Sites sites = Sites::all;
  Precision precision = Precision::float64;

  bool operator==(const FieldShape&) const = default;
};

class FermionField;

template <class Field>
requires std::same_as<const Field, const FermionField>
class Sources;

namespace detail {
/// Gives the field `shape` without taking memory, if that differs only in the number of sources and
/// the field was made with as many. Otherwise false.
bool reuse_for(FermionField& field, const FieldShape& shape);
}  // namespace detail

/// One or many quark fields in device memory. It is a value: a copy has its own numbers. One
/// that was moved from may be assigned to, and any other use of it throws.
class FermionField {
 public:
  /// All zero.
  explicit FermionField(const Lattice& lattice, const FieldShape& shape = {});
  FermionField(const FermionField& other);
  FermionField& operator=(const FermionField& other);
  FermionField(FermionField&&) noexcept = default;
  FermionField& operator=(FermionField&& other);
  ~FermionField() = default;

  const Lattice& lattice() const { return lattice_; }
  const FieldShape& shape() const { return shape_; }

  /// This rank's sites in host memory, as [source][t][z][y][x][component][colour]. The array
  /// always spans both parities: sites that the field does not cover are ignored, or come out zero.
  void import_sites(std::span<const std::complex<double>> values);
  std::vector<std::complex<double>> export_sites() const;

  // Not public, like everything that names `detail`.
  const detail::FieldSpan& span() const;
  const detail::Buffer& buffer() const { return storage_.buffer; }

 private:
  friend bool detail::reuse_for(FermionField& field, const FieldShape& shape);
  template <class Field>
  requires std::same_as<const Field, const FermionField>
  friend class Sources;

  /// Shares the numbers of some sources of `whole`.
  FermionField(const FermionField& whole, int first, int count);

  Lattice lattice_;
  FieldShape shape_;
  detail::FieldStorage storage_;
  bool is_view_ = false;
};

/// Gaussian numbers with <|z|²> = 1. They depend on the seed, the source's number and the global
/// site only.
FermionField random_field(const Lattice& lattice, std::uint64_t seed, const FieldShape& shape = {});

/// One source for each component and colour, colour fastest, that is 1 at the global `site`.
FermionField point_source(const Lattice& lattice, FermionKind kind, const Coordinates& site);

}  // namespace plaqos
