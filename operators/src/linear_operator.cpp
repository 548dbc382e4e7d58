#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/linear_operator.hpp>

namespace plaqos::detail {

bool SumsByWarp::fit_a_hop() const {
  const Geometry& geometry = p.lattice->geometry;
  return buffer.bytes() > 0 && p.sites != Sites::all && p.sources <= batch_sources &&
         geometry.half_volume() % site_padding == 0;
}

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

std::pair<FieldSpan, Product::Factor> Product::apply_first(const FieldSpan& in,
                                                           Dagger dagger) const {
  const auto adjoint = [](const Factor& factor) {
    return Factor{factor.op, flipped(factor.dagger)};
  };
  const Factor first = dagger == Dagger::no ? b_ : adjoint(a_);
  const FieldSpan between = between_.like(in);
  first.op.apply(between, in, first.dagger);
  return {between, dagger == Dagger::no ? a_ : adjoint(b_)};
}

void Product::apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const {
  const auto [between, last] = apply_first(in, dagger);
  last.op.apply(out, between, last.dagger);
}

bool Product::apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                            const SumsByWarp& sums) const {
  if (shift != 0) return LinearOperator::apply_and_sum(out, in, dagger, shift, sums);
  const auto [between, last] = apply_first(in, dagger);
  return last.op.apply_and_sum(out, between, last.dagger, 0, sums);
}

void Product::reserve(const FieldSpan& model) const {
  between_.like(model);
  a_.op.reserve(model);
  b_.op.reserve(model);
}

}  // namespace plaqos::detail
