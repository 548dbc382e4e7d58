#include <plaqos/core/detail/require.hpp>

#include "hierarchy.hpp"
#include "saved_options.hpp"
#include "saved_origin.hpp"

namespace plaqos {

using namespace detail;

namespace {

const Hierarchy& hierarchy_of(const DiracOperator& dirac) {
  return as<Hierarchy>(dirac.aids().set_up.get());
}

/// Shares the ownership of the operator, but not that of an earlier set-up.
std::shared_ptr<const WilsonDirac> wilson_of(const DiracOperator& dirac) {
  auto wilson = std::dynamic_pointer_cast<const WilsonDirac>(dirac.shared_implementation());
  require(wilson != nullptr && dirac.kind() == FermionKind::wilson,
          "multigrid takes the Wilson, clover and twisted-clover operators on one flavour, not ",
          wilson != nullptr ? "a doublet" : "a staggered or a custom one");
  return wilson;
}

/// The aids of `dirac`, with a hierarchy made from `arguments`.
template <class... Arguments>
Aids with_set_up(const DiracOperator& dirac, const Arguments&... arguments) {
  Aids aids = dirac.aids();
  aids.deflation.reset();
  aids.set_up =
      dirac.lattice().state().comm.guard([&] { return std::make_shared<Hierarchy>(arguments...); });
  return aids;
}

}  // namespace

Multigrid::Multigrid(const DiracOperator& dirac, const MultigridOptions& options)
    : DiracOperator(dirac.shared_implementation(), with_set_up(dirac, wilson_of(dirac), options)) {}

const MultigridOptions& Multigrid::options() const { return hierarchy_of(*this).options(); }

Multigrid Multigrid::with_kappa(double kappa) const { return with(&WilsonOptions::kappa, kappa); }

Multigrid Multigrid::with_mu(double mu) const { return with(&WilsonOptions::mu, mu); }

Multigrid Multigrid::with(double WilsonOptions::*mass, double value) const {
  const Hierarchy& old = hierarchy_of(*this);
  WilsonOptions changed = old.dirac().options();
  changed.*mass = value;
  const auto dirac = std::make_shared<const WilsonDirac>(old.dirac(), changed);
  return Multigrid(dirac, with_set_up(*this, old, dirac));
}

void write_multigrid(Destination& destination, const Multigrid& multigrid) {
  const Hierarchy& hierarchy = hierarchy_of(multigrid);
  const FieldStorage vectors = hierarchy.test_vectors();
  VectorFileHead head = head_for("multigrid set-up", hierarchy.dirac().origin());
  head.settings["kappa_and_mu"] = {hierarchy.dirac().options().kappa,
                                   hierarchy.dirac().options().mu};
  head.settings["multigrid"] = as_numbers(hierarchy.options());
  head.shape = {FermionKind::wilson, vectors.span.sources, Sites::all, Precision::float32};
  write_vector_file(destination, multigrid.lattice(), head, vectors.span);
}

void write_multigrid(const std::string& path, const Multigrid& multigrid) {
  Destination destination = replacing(path, multigrid.lattice());
  write_multigrid(destination, multigrid);
}

Multigrid read_multigrid(const std::string& path, const DiracOperator& dirac) {
  const std::shared_ptr<const WilsonDirac> wilson = wilson_of(dirac);
  Aids aids;
  const auto load = [&](const VectorFileHead& head, const ReadVectors& read) {
    require_made_for(head, wilson->origin());
    const MultigridOptions options =
        saved_options(dirac.lattice().state(), setting(head, "multigrid"));
    require(head.shape == FieldShape{FermionKind::wilson, options.coarsenings[0].test_vectors,
                                     Sites::all, Precision::float32},
            "its vectors are not those of its options");
    aids = with_set_up(dirac, wilson, options, read);
  };
  read_vector_file(path, dirac.lattice(), "multigrid set-up", load);
  return {wilson, aids};
}

}  // namespace plaqos
