#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/operators/dirac_operator.hpp>

namespace plaqos {
namespace detail {
namespace {

/// Keeps the scratch fields of `apply_schur` from call to call, since callers iterate on it. A
/// workspace of the lattice.
class SchurForms {
 public:
  explicit SchurForms(const LatticeState& /*lattice*/) {}

  ReducedSystem& of(const std::shared_ptr<const Dirac>& dirac, Sites parity) {
    std::erase_if(forms_, [](const auto& entry) { return entry.first.expired(); });
    std::unique_ptr<ReducedSystem>& form = forms_[dirac][parity_of(parity)];
    if (!form) form = dirac->schur_form(parity);
    return *form;
  }

 private:
  std::map<std::weak_ptr<const Dirac>, std::array<std::unique_ptr<ReducedSystem>, 2>,
           std::owner_less<>>
      forms_;
};

}  // namespace

void PlainSystem::make_right_side(const FieldSpan& c, const FieldSpan& b) const {
  assign(c, b.on(sites_));
}

void PlainSystem::make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) const {
  if (x.sites != sites_) assign(x, b);
  assign(x.on(sites_), y);
}

void checked_call(const Dirac& dirac, FermionField& out, const FermionField& in, Dagger dagger,
                  const std::function<void(const FieldSpan&, const FieldSpan&)>& work) {
  const LatticeState& lattice = dirac.lattice().state();
  lattice.comm.guard([&] {
    const FieldSpan &to = out.span(), &from = in.span();
    require_same_lattice(lattice, *from.lattice, "the operator and the field");
    require(in.shape().kind == dirac.kind(),
            "the operator acts on another kind of fermion than the field holds");
    require_alike(to, from, "the output and the input");
    require(to.precision == from.precision, "the output and the input differ in precision");
    require(!to.overlaps(from), "the output of an operator cannot be its input");
    lattice.comm.require_shared("Dagger, and the shapes of an operator's fields,",
                                {dagger, from.sources, from.precision, from.sites, to.sites});
    work(to, from);
  });
}

}  // namespace detail

using namespace detail;

const Lattice& DiracOperator::lattice() const { return implementation_->lattice(); }

FermionKind DiracOperator::kind() const { return implementation_->kind(); }

void DiracOperator::apply(FermionField& out, const FermionField& in, Dagger dagger) const {
  checked_call(*implementation_, out, in, dagger, [&](const FieldSpan& to, const FieldSpan& from) {
    require_sites(from, Sites::all, "the input of the full operator");
    require_sites(to, Sites::all, "the output of the full operator");
    implementation_->apply(to, from, dagger);
  });
}

void DiracOperator::apply_schur(FermionField& out, const FermionField& in, Dagger dagger) const {
  checked_call(*implementation_, out, in, dagger, [&](const FieldSpan& to, const FieldSpan& from) {
    require(from.sites != Sites::all, "the Schur form acts on a single parity");
    require_sites(to, from.sites, "the output of the Schur form");
    const ReducedSystem& schur =
        lattice().state().workspace<SchurForms>().of(implementation_, from.sites);
    // The scratch field then stays small.
    for_each_batch(from.sources, [&](int first, int count) {
      schur.apply(to.slice(first, count), from.slice(first, count), dagger);
    });
  });
}

}  // namespace plaqos
