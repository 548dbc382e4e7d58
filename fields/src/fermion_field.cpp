#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/fermion_field.hpp>

namespace plaqos {
namespace {

detail::FieldLayout checked_layout(const Lattice& lattice, const FieldShape& shape) {
  constexpr int most_sources = 1 << 16;
  lattice.state().comm.require_shared("the number of sources", {1.0 * shape.sources});
  lattice.state().comm.require_shared(
      "the shape of a field",
      {1.0 * static_cast<int>(shape.kind), 1.0 * static_cast<int>(shape.sites),
       1.0 * static_cast<int>(shape.precision)});
  detail::require(shape.sources >= 1 && shape.sources <= most_sources, "a field holds 1 to ",
                  most_sources, " sources, not ", shape.sources);
  return {components_of(shape.kind), shape.sources, shape.sites, shape.precision};
}

}  // namespace

FermionField::FermionField(const Lattice& lattice, const FieldShape& shape)
    : lattice_(lattice),
      shape_(shape),
      storage_(lattice_.state(), "fermion field", checked_layout(lattice, shape)) {}

FermionField::FermionField(const FermionField& other) : FermionField(other.lattice_, other.shape_) {
  detail::assign(span(), other.span());
}

FermionField& FermionField::operator=(const FermionField& other) {
  return *this = FermionField(other);
}

const detail::FieldSpan& FermionField::span() const {
  detail::require(storage_.buffer.data() != nullptr, "a field is used after it was moved from");
  return storage_.span;
}

}  // namespace plaqos
