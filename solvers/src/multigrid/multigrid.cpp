#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/regroup.hpp>
#include <utility>

#include "course.hpp"
#include "doublet_set_up.hpp"
#include "saved_options.hpp"
#include "saved_origin.hpp"

namespace plaqos {

using namespace detail;

namespace {

using SharedWilson = std::shared_ptr<const WilsonDirac>;

const Hierarchy& hierarchy_of(const DiracOperator& dirac) {
  const SetUp* const set_up = dirac.aids().set_up.get();
  const auto* const doublet = dynamic_cast<const DoubletSetUp*>(set_up);
  return doublet != nullptr ? doublet->upper() : as<Hierarchy>(set_up);
}

/// Shares the ownership of the operator, but not that of an earlier set-up.
SharedWilson wilson_of(const DiracOperator& dirac) {
  auto wilson = std::dynamic_pointer_cast<const WilsonDirac>(dirac.shared_implementation());
  require(wilson != nullptr, "multigrid takes the Wilson, clover and twisted-clover operators, ",
          "not a staggered or a custom one");
  return wilson;
}

SharedWilson one_flavour_of(const SharedWilson& wilson) {
  WilsonOptions options = wilson->options();
  if (!std::exchange(options.epsilon, std::nullopt)) return wilson;
  return std::make_shared<WilsonDirac>(*wilson, options);
}

FermionField test_vectors_of(const Hierarchy& hierarchy) {
  FermionField vectors(hierarchy.dirac().lattice(),
                       {FermionKind::wilson, hierarchy.options().coarsenings[0].test_vectors,
                        Sites::all, Precision::float32});
  hierarchy.copy_test_vectors(vectors.span());
  return vectors;
}

/// `aids` with a set-up for `wilson`, whose hierarchy is made from `arguments`.
template <class... Arguments>
Aids with_set_up(Aids aids, const SharedWilson& wilson, const Arguments&... arguments) {
  aids.deflation.reset();
  wilson->lattice().state().comm.guard([&] {
    const auto hierarchy = std::make_shared<Hierarchy>(one_flavour_of(wilson), arguments...);
    aids.set_up = hierarchy;
    if (wilson->options().epsilon) aids.set_up = std::make_shared<DoubletSetUp>(hierarchy);
  });
  return aids;
}

}  // namespace

DiracOperator detail::with_multigrid_of(const DiracOperator& lender, const DiracOperator& dirac) {
  const SharedWilson wilson = wilson_of(dirac);
  return AnyOperator(wilson, with_set_up(dirac.aids(), wilson, hierarchy_of(lender)));
}

DiracOperator detail::with_multigrid_of(const DiracOperator& lender, const DiracOperator& dirac,
                                        const RankGroups& groups) {
  const Hierarchy& whole = hierarchy_of(lender);
  std::optional<FermionField> vectors =
      to_groups(groups, groups.all_for_each(whole.options().coarsenings[0].test_vectors),
                test_vectors_of(whole));
  const Hierarchy::Fill fill = [&](const FieldSpan& to) {
    assign(to, vectors.value().span());
    vectors.reset();  // the coarse levels need the room
  };
  const SharedWilson wilson = wilson_of(dirac);
  Aids aids;
  groups.run([&] {
    aids = with_set_up({}, wilson,
                       saved_options(dirac.lattice().state(), as_numbers(whole.options())), fill);
  });
  return AnyOperator(wilson, aids);
}

const Transfer& detail::finest_transfer(const DiracOperator& multigrid) {
  return *hierarchy_of(multigrid).levels()[0].transfer;
}

Multigrid::Multigrid(const DiracOperator& dirac, const MultigridOptions& options)
    : DiracOperator(dirac.shared_implementation(),
                    with_set_up(dirac.aids(), wilson_of(dirac), options)) {}

const MultigridOptions& Multigrid::options() const { return hierarchy_of(*this).options(); }

Multigrid Multigrid::with_kappa(double kappa) const {
  return changed([&](WilsonOptions& options) { options.kappa = kappa; });
}

Multigrid Multigrid::with_mu(double mu) const {
  return changed([&](WilsonOptions& options) { options.mu = mu; });
}

Multigrid Multigrid::with_epsilon(std::optional<double> epsilon) const {
  return changed([&](WilsonOptions& options) { options.epsilon = epsilon; });
}

Multigrid Multigrid::changed(const std::function<void(WilsonOptions&)>& change) const {
  const SharedWilson old = wilson_of(*this);
  WilsonOptions options = old->options();
  change(options);
  const auto wilson = std::make_shared<const WilsonDirac>(*old, options);
  // A caller's preconditioner is for one kind of field.
  const Aids kept = wilson->kind() == old->kind() ? aids() : Aids{};
  return {wilson, with_set_up(kept, wilson, hierarchy_of(*this))};
}

Multigrid Multigrid::refresh(const DiracOperator& dirac) const {
  const Hierarchy& old = hierarchy_of(*this);
  require_same_lattice(lattice().state(), dirac.lattice().state(), "the set-up and the operator");
  const SharedWilson wilson = wilson_of(dirac);
  return {wilson, with_set_up(dirac.aids(), wilson, old.options(),
                              std::bind_front(&Hierarchy::copy_test_vectors, &old),
                              Hierarchy::MadeOn::nearby_links)};
}

void write_multigrid(Destination& destination, const Multigrid& multigrid) {
  const Hierarchy& hierarchy = hierarchy_of(multigrid);
  const FermionField vectors = test_vectors_of(hierarchy);
  VectorFileHead head = head_for("multigrid set-up", hierarchy.dirac().origin());
  head.settings["kappa_and_mu"] = {hierarchy.dirac().options().kappa,
                                   hierarchy.dirac().options().mu};
  head.settings["multigrid"] = as_numbers(hierarchy.options());
  head.shape = vectors.shape();
  write_vector_file(destination, multigrid.lattice(), head, vectors.span());
}

void write_multigrid(const std::string& path, const Multigrid& multigrid) {
  Destination destination = replacing(path, multigrid.lattice());
  write_multigrid(destination, multigrid);
}

Multigrid read_multigrid(const std::string& path, const DiracOperator& dirac) {
  const SharedWilson wilson = wilson_of(dirac);
  Aids aids;
  const auto load = [&](const VectorFileHead& head, const ReadVectors& read) {
    require_made_for(head, one_flavour_of(wilson)->origin());
    const MultigridOptions options =
        saved_options(dirac.lattice().state(), setting(head, "multigrid"));
    require(head.shape == FieldShape{FermionKind::wilson, options.coarsenings[0].test_vectors,
                                     Sites::all, Precision::float32},
            "its vectors are not those of its options");
    aids = with_set_up(dirac.aids(), wilson, options, read);
  };
  read_vector_file(path, dirac.lattice(), "multigrid set-up", load);
  return {wilson, aids};
}

}  // namespace plaqos
