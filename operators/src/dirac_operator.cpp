#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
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

void require_operands(const Dirac& dirac, const FieldSpan& out, const FieldSpan& in) {
  require_same_lattice(dirac.lattice().state(), *in.lattice, "the operator and the field");
  require(in.components == components_of(dirac.kind()),
          "the operator acts on another kind of fermion than the field holds");
  require_alike(out, in, "the output and the input");
  require(out.precision == in.precision, "the output and the input differ in precision");
  require(!out.overlaps(in), "the output of an operator cannot be its input");
}

FieldSpan ScratchField::like(const FieldSpan& model, Sites sites) {
  auto found = fields_.find(model.precision);
  if (found == fields_.end() || found->second.span.sources < model.sources) {
    const FieldLayout layout{model.components, model.sources, sites, model.precision};
    found =
        fields_.insert_or_assign(model.precision, FieldStorage(*model.lattice, "scratch", layout))
            .first;
  }
  FieldSpan span = found->second.span.slice(0, model.sources);
  span.lattice = model.lattice;  // an equal one, but that of an earlier model may be gone
  return span;
}

}  // namespace detail

const Lattice& DiracOperator::lattice() const { return implementation_->lattice(); }

FermionKind DiracOperator::kind() const { return implementation_->kind(); }

void DiracOperator::apply(FermionField& out, const FermionField& in, Dagger dagger) const {
  detail::require_operands(*implementation_, out.span(), in.span());
  detail::require_sites(in.span(), Sites::all, "the input of the full operator");
  detail::require_sites(out.span(), Sites::all, "the output of the full operator");
  detail::for_each_batch(in.shape().sources, [&](int first, int count) {
    implementation_->apply(out.span().slice(first, count), in.span().slice(first, count), dagger);
  });
}

void DiracOperator::apply_schur(FermionField& out, const FermionField& in, Dagger dagger) const {
  detail::require_operands(*implementation_, out.span(), in.span());
  detail::require(in.shape().sites != Sites::all, "the Schur form acts on a single parity");
  detail::require_sites(out.span(), in.shape().sites, "the output of the Schur form");
  auto& schur =
      lattice().state().workspace<detail::SchurForms>().of(implementation_, in.shape().sites);
  detail::for_each_batch(in.shape().sources, [&](int first, int count) {
    schur.apply(out.span().slice(first, count), in.span().slice(first, count), dagger);
  });
}

}  // namespace plaqos
