#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/solvers/deflated.hpp>

#include "deflation.hpp"
#include "problem.hpp"

namespace plaqos {

using namespace detail;

namespace {

const Deflation& deflation_of(const DiracOperator& dirac) {
  return as<Deflation>(dirac.aids().deflation.get());
}

Aids with_modes(const DiracOperator& dirac, const Modes& modes) {
  const Communicator& comm = dirac.lattice().state().comm;
  return comm.guard([&] {
    comm.require_shared("the number of modes", {modes.count()});
    require(!dirac.aids().preconditioner, "an operator with a preconditioner cannot be deflated");
    return Aids{.deflation = std::make_shared<Deflation>(dirac, modes)};
  });
}

}  // namespace

Deflated::Deflated(const DiracOperator& dirac, const Modes& modes)
    : DiracOperator(dirac.shared_implementation(), with_modes(dirac, modes)) {}

const Modes& Deflated::modes() const { return deflation_of(*this).modes(); }

Deflated Deflated::with_mass(double mass) const { return {staggered_at(*this, mass), modes()}; }

FermionField Deflated::low_mode_part(const FermionField& source) const {
  return lattice().state().comm.guard([&] {
    require_problem(*this, source, {});
    require_finite(source.span(), "source");
    FermionField x(lattice(), {.kind = kind(), .sources = source.shape().sources});
    for_each_batch(source.shape().sources, [&](int first, int count) {
      const FieldStorage b("source", x.span().slice(first, count), Precision::float64);
      assign(b.span.on(source.shape().sites), source.span().slice(first, count));
      deflation_of(*this).low_mode_part(x.span().slice(first, count), b.span);
    });
    return x;
  });
}

}  // namespace plaqos
