#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/fermion_field.hpp>

namespace plaqos {
namespace {

detail::FieldLayout checked_layout(const Lattice& lattice, const FieldShape& shape) {
  constexpr int most_sources = 1 << 16;
  lattice.state().comm.require_shared("the number of sources", {shape.sources});
  lattice.state().comm.require_shared("the shape of a field",
                                      {shape.kind, shape.sites, shape.precision});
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

bool detail::reuse_for(FermionField& field, const FieldShape& shape) {
  FieldStorage& storage = field.storage_;
  FieldShape resized = field.shape_;
  resized.sources = shape.sources;
  const bool has_room = storage.buffer.data() != nullptr &&
                        shape.sources * storage.span.source_stride <= storage.buffer.bytes();
  if (resized != shape || !has_room) return false;
  field.shape_.sources = storage.span.sources = shape.sources;
  return true;
}

}  // namespace plaqos
