#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/solvers/custom_operator.hpp>

#include "custom_system.hpp"

namespace plaqos {
namespace detail {
namespace {

/// Hands the caller's map fields of its own, so that nothing it does to them harms a solver's.
class CallersMap final : public LinearOperator {
 public:
  CallersMap(const char* name, const Lattice& lattice, FermionKind kind, AnyFieldMap map)
      : name_(name), lattice_(lattice), kind_(kind), map_(std::move(map)) {}

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) override {
    require(dagger == Dagger::no || map_.has_adjoint, "the adjoint of the ", name_,
            " is needed: give it apply(out, in, dagger), or solve with GCR or BiCGStab");
    FermionField& given = field(inputs_, in);
    FermionField& result = field(outputs_, in);
    assign(given.span(), in);
    lattice_.state().comm.agree([&] {
      map_.apply(result, given, dagger);
      require_alike(result.span(), in, "the map's output and its input");
      if (result.shape().sites != Sites::all)
        require_sites(result.span(), in.sites, "the map's output");
    });
    assign(out, result.span().on(in.sites));
  }

  void reserve(const FieldSpan& model) override {
    field(inputs_, model);
    field(outputs_, model);
  }

 private:
  using Fields = std::map<Precision, std::optional<FermionField>>;

  /// The map may have assigned another field to the one that it got last time.
  FermionField& field(Fields& fields, const FieldSpan& model) const {
    const FieldShape shape{kind_, model.sources, model.sites, model.precision};
    std::optional<FermionField>& kept = fields[shape.precision];
    if (kept && kept->lattice() == lattice_ && reuse_for(*kept, shape)) return *kept;
    return kept.emplace(lattice_, shape);
  }

  const char* name_;
  Lattice lattice_;
  FermionKind kind_;
  AnyFieldMap map_;
  Fields inputs_, outputs_;
};

/// M x = b as it stands. If `sites` is one parity, M is 1 on the other.
class PlainSystem final : public ReducedSystem {
 public:
  PlainSystem(const Dirac& dirac, Sites sites, Spectrum spectrum)
      : dirac_(dirac), sites_(sites), spectrum_(spectrum) {}

  Sites sites() const override { return sites_; }
  bool is_positive() const override { return spectrum_ == Spectrum::positive; }
  double residual_ratio() const override { return 1; }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) override {
    dirac_.apply(out, in, dagger);
  }
  void reserve(const FieldSpan& model) override { dirac_.reserve(model); }
  void make_right_side(const FieldSpan& c, const FieldSpan& b) override { assign(c, b.on(sites_)); }
  void make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) override {
    if (sites_ != Sites::all) assign(x, b);
    assign(x.on(sites_), y);
  }

 private:
  const Dirac& dirac_;
  Sites sites_;
  Spectrum spectrum_;
};

class CustomDirac final : public Dirac {
 public:
  CustomDirac(const Lattice& lattice, AnyFieldMap map, const CustomOptions& options)
      : lattice_(lattice),
        options_(options),
        usual_(map.has_adjoint || options.spectrum == Spectrum::positive ? Solver::cg
                                                                         : Solver::gcr),
        map_("operator", lattice, options.kind, std::move(map)) {
    lattice.state().comm.require_shared("the options of a custom operator",
                                        {options.kind, options.sites, options.spectrum, usual_});
  }

  const Lattice& lattice() const override { return lattice_; }
  FermionKind kind() const override { return options_.kind; }
  Spectrum spectrum() const { return options_.spectrum; }

  /// The two may also cover just the map's own sites.
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    const Sites own = options_.sites;
    map_.apply(out.on(own), in.on(own), spectrum() == Spectrum::positive ? Dagger::no : dagger);
    if (in.sites != own) assign(out.on(opposite(own)), in.on(opposite(own)));
  }

  void reserve(const FieldSpan& model) const override { map_.reserve(model.on(options_.sites)); }

  std::unique_ptr<ReducedSystem> schur_form(Sites parity) const override {
    require(parity == options_.sites, "a custom operator has a Schur form only on the one parity ",
            "that its options name");
    return std::make_unique<PlainSystem>(*this, parity, spectrum());
  }

  std::unique_ptr<ReducedSystem> reduced_system(Sites /*parity*/) const override {
    return std::make_unique<CustomSystem>(schur_form(options_.sites), nullptr, usual_);
  }

 private:
  Lattice lattice_;
  CustomOptions options_;
  Solver usual_;
  mutable CallersMap map_;
};

class PreconditionedDirac final : public Dirac {
 public:
  PreconditionedDirac(const DiracOperator& dirac, AnyFieldMap inverse, Sites sites)
      : owner_(dirac),
        dirac_(owner_.implementation()),
        sites_(sites),
        inverse_("preconditioner", dirac.lattice(), dirac.kind(), std::move(inverse)) {
    dirac.lattice().state().comm.require_shared("the sites of a preconditioner", {sites});
    require(dynamic_cast<const PreconditionedDirac*>(&dirac_) == nullptr,
            "this operator has a preconditioner already");
    system();  // throws if there is no such Schur form
  }

  const Lattice& lattice() const override { return dirac_.lattice(); }
  FermionKind kind() const override { return dirac_.kind(); }
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    dirac_.apply(out, in, dagger);
  }
  void reserve(const FieldSpan& model) const override { dirac_.reserve(model); }
  std::unique_ptr<ReducedSystem> schur_form(Sites parity) const override {
    return dirac_.schur_form(parity);
  }
  std::unique_ptr<ReducedSystem> reduced_system(Sites /*parity*/) const override {
    return std::make_unique<CustomSystem>(system(), &inverse_, Solver::gcr);
  }

 private:
  std::unique_ptr<ReducedSystem> system() const {
    if (sites_ != Sites::all) return dirac_.schur_form(sites_);
    const auto* custom = dynamic_cast<const CustomDirac*>(&dirac_);
    return std::make_unique<PlainSystem>(dirac_, sites_,
                                         custom != nullptr ? custom->spectrum() : Spectrum::any);
  }

  DiracOperator owner_;
  const Dirac& dirac_;
  Sites sites_;
  mutable CallersMap inverse_;
};

}  // namespace
}  // namespace detail

CustomOperator::CustomOperator(const Lattice& lattice, detail::AnyFieldMap map,
                               const CustomOptions& options)
    : DiracOperator(std::make_shared<detail::CustomDirac>(lattice, std::move(map), options)) {}

Preconditioned::Preconditioned(const DiracOperator& dirac, detail::AnyFieldMap inverse, Sites sites)
    : DiracOperator(
          std::make_shared<detail::PreconditionedDirac>(dirac, std::move(inverse), sites)) {}

}  // namespace plaqos
