#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/solvers/custom_operator.hpp>

namespace plaqos {
namespace detail {
namespace {

/// Hands the caller's map fields of its own, so that nothing it does to them harms a solver's.
class CallersMap final : public LinearOperator {
 public:
  CallersMap(const char* name, const Lattice& lattice, FermionKind kind, AnyFieldMap map)
      : name_(name), lattice_(lattice), kind_(kind), map_(std::move(map)) {}

  bool has_adjoint() const override { return map_.has_adjoint; }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    require(dagger == Dagger::no || map_.has_adjoint, "the adjoint of the ", name_,
            " is needed: give it apply(out, in, dagger), or solve with GCR or BiCGStab");
    for_each_batch(in.sources, [&](int first, int count) {
      const FieldSpan batch = in.slice(first, count);
      FermionField& given = field(inputs_, batch);
      FermionField& result = field(outputs_, batch);
      assign(given.span(), batch);
      const auto run = [&] {
        map_.apply(result, given, dagger);
        require_alike(result.span(), batch, "the map's output and its input");
        if (result.shape().sites == Sites::all) return;
        require_sites(result.span(), in.sites, "the map's output");
      };
      lattice_.state().comm.agree(run, Work::collective);
      assign(out.slice(first, count), result.span().on(in.sites));
    });
  }

  void reserve(const FieldSpan& model) const override {
    field(inputs_, model);
    field(outputs_, model);
  }

 private:
  using Fields = std::map<Precision, std::optional<FermionField>>;

  /// The map may have assigned another field to the one that it got last time.
  FermionField& field(Fields& fields, const FieldSpan& model) const {
    const FieldShape shape{kind_, std::min(model.sources, batch_sources), model.sites,
                           model.precision};
    std::optional<FermionField>& kept = fields[shape.precision];
    if (kept && kept->lattice() == lattice_ && reuse_for(*kept, shape)) return *kept;
    return kept.emplace(lattice_, shape);
  }

  const char* name_;
  Lattice lattice_;
  FermionKind kind_;
  AnyFieldMap map_;
  mutable Fields inputs_, outputs_;
};

class CustomDirac final : public Dirac {
 public:
  CustomDirac(const Lattice& lattice, AnyFieldMap map, const CustomOptions& options)
      : lattice_(lattice),
        options_(options),
        map_("operator", lattice, options.kind, std::move(map)) {
    lattice.state().comm.require_shared(
        "the options of a custom operator",
        {options.kind, options.sites, options.spectrum, map_.has_adjoint()});
  }

  const Lattice& lattice() const override { return lattice_; }
  FermionKind kind() const override { return options_.kind; }
  Origin origin() const override { return {"custom"}; }
  bool is_positive() const override { return options_.spectrum == Spectrum::positive; }
  bool has_adjoint() const override { return is_positive() || map_.has_adjoint(); }

  /// The two may also cover just the map's own sites.
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    const Sites own = options_.sites;
    map_.apply(out.on(own), in.on(own), is_positive() ? Dagger::no : dagger);
    if (in.sites != own) assign(out.on(opposite(own)), in.on(opposite(own)));
  }

  void reserve(const FieldSpan& model) const override { map_.reserve(model.with(options_.sites)); }

  std::unique_ptr<ReducedSystem> schur_form(Sites parity) const override {
    require(parity == options_.sites, "a custom operator has a Schur form only on the one parity ",
            "that its options name");
    return std::make_unique<PlainSystem>(*this, parity);
  }

  std::unique_ptr<ReducedSystem> reduced_system(Sites /*parity*/) const override {
    return schur_form(options_.sites);
  }

 private:
  Lattice lattice_;
  CustomOptions options_;
  CallersMap map_;
};

Aids with_preconditioner(const DiracOperator& dirac, AnyFieldMap inverse, Sites sites) {
  dirac.lattice().state().comm.require_shared("the sites of a preconditioner", {sites});
  require(!dirac.aids().preconditioner, "this operator has a preconditioner already");
  if (sites != Sites::all) dirac.implementation().schur_form(sites);  // throws if there is none
  require(!dirac.aids().deflation, "a deflated operator takes no preconditioner: use the ",
          "low-mode part of its solution in your own");
  return {std::make_shared<CallersMap>("preconditioner", dirac.lattice(), dirac.kind(),
                                       std::move(inverse)),
          sites, dirac.aids().set_up};
}

}  // namespace
}  // namespace detail

CustomOperator::CustomOperator(const Lattice& lattice, detail::AnyFieldMap map,
                               const CustomOptions& options)
    : DiracOperator(std::make_shared<detail::CustomDirac>(lattice, std::move(map), options)) {}

Preconditioned::Preconditioned(const DiracOperator& dirac, detail::AnyFieldMap inverse, Sites sites)
    : DiracOperator(dirac.shared_implementation(),
                    detail::with_preconditioner(dirac, std::move(inverse), sites)) {}

}  // namespace plaqos
