#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/linear_operator.hpp>

namespace plaqos::detail {

void LinearOperator::apply_shifted(const FieldSpan& out, const FieldSpan& in, Dagger dagger,
                                   double shift) const {
  apply(out, in, dagger);
  if (shift != 0) assign(out, 1, out, shift, in);
}

FieldSpan ScratchField::like(const FieldSpan& model) const {
  auto found = fields_.find(model.precision);
  if (found == fields_.end() || found->second.span.sources < model.sources) {
    found =
        fields_.insert_or_assign(model.precision, FieldStorage("scratch", model, model.precision))
            .first;
  }
  FieldSpan span = found->second.span.standing_for(model);
  span.lattice = model.lattice;  // an equal one, but that of an earlier model may be gone
  return span;
}

void Product::apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const {
  const FieldSpan between = between_.like(in);
  if (dagger == Dagger::no) {
    b_.op.apply(between, in, b_.dagger);
    a_.op.apply(out, between, a_.dagger);
  } else {
    a_.op.apply(between, in, flipped(a_.dagger));
    b_.op.apply(out, between, flipped(b_.dagger));
  }
}

void Product::reserve(const FieldSpan& model) const {
  between_.like(model);
  a_.op.reserve(model);
  b_.op.reserve(model);
}

}  // namespace plaqos::detail
