#include <chrono>
#include <climits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>
#include <plaqos/solvers/deflated.hpp>
#include <plaqos/solvers/detail/source_groups.hpp>
#include <plaqos/solvers/series.hpp>

#include "course.hpp"
#include "modes/deflation.hpp"
#include "modes/deflation_costs.hpp"
#include "problem.hpp"

namespace plaqos {

using namespace detail;

namespace {

double ratio_up_to_one(double a, double b) {
  return std::abs(a) >= std::abs(b) ? 1 : std::abs(a / b);
}

/// What a source at the mass of `other` counts beside one of `dirac`. Iterations fall no faster
/// than the mass rises, so this errs towards the plain method. What a smaller kappa saves depends
/// on the critical one, which is not known.
double weight(const DiracOperator& other, const DiracOperator& dirac) {
  if (const StaggeredDirac* staggered = as_staggered(dirac.implementation())) {
    return ratio_up_to_one(staggered->mass(), as_staggered(other.implementation())->mass());
  }
  const auto* own = dynamic_cast<const WilsonDirac*>(&dirac.implementation());
  if (own == nullptr) return 1;
  const WilsonOptions& others = as<WilsonDirac>(&other.implementation()).options();
  return others.kappa < own->options().kappa ? 0 : ratio_up_to_one(own->options().mu, others.mu);
}

/// At a heavy mass they save fewer iterations than their projections cost.
bool do_modes_help(const Modes& modes, const DiracOperator& dirac) {
  return modes.values().back() > 0.25 * shift_of(dirac);
}

DiracOperator borrowing_from(const DiracOperator& lender, const DiracOperator& dirac,
                             Solver solver) {
  if (has_set_up(dirac) || dirac.aids().preconditioner) return dirac;
  if (const auto& deflation = lender.aids().deflation) {
    const bool is_wanted = solver == Solver::automatic ? do_modes_help(deflation->modes(), dirac)
                                                       : solver == Solver::deflated;
    return is_wanted ? Deflated(dirac, deflation->modes()) : dirac;
  }
  if (solver == Solver::multigrid) return with_multigrid_of(lender, dirac);
  try {
    if (solver == Solver::automatic) return with_multigrid_of(lender, dirac);
  } catch (const Error&) {  // a set-up that nobody asked for must not fail a solve
  }
  return dirac;
}

}  // namespace

SolveSeries::SolveSeries(std::vector<SeriesPart> parts)
    : parts_(std::move(parts)), settled_(parts_.size()) {
  require(!parts_.empty(), "a series needs at least one part");
  const DiracOperator& first = parts_.front().dirac;
  const SolveOptions& common = parts_.front().options;
  const Communicator& comm = first.lattice().state().comm;
  comm.guard([&] {
    comm.require_shared("the number of parts", {parts_.size()});
    for (const SeriesPart& part : parts_) {
      comm.require_shared("the sources of a part", {part.sources});
      require(part.sources >= 0, "a part cannot have ", part.sources, " sources");
      require_same_lattice(first.lattice().state(), part.dirac.lattice().state(),
                           "the operators of a series");
      require_same_origin(first.implementation().origin(), part.dirac.implementation().origin(),
                          "the series was");
      require(part.options.ranks_per_lattice == common.ranks_per_lattice,
              "all parts of a series must have the same ranks_per_lattice");
    }
    if (splits_ranks(first.lattice(), common.ranks_per_lattice))
      groups_ = std::make_shared<SourceGroups>(first.lattice(), common);
    for (const SeriesPart& part : parts_) {
      // With any set-up that it has, since another part may borrow that.
      operators_.push_back(
          groups_ ? groups_->copy_of(part.dirac, {.most_bytes = part.options.most_bytes})
                  : part.dirac);
      if (!lender_ && has_set_up(part.dirac)) lender_ = operators_.back();
    }
  });
}

int SolveSeries::sources_ahead_of(const SeriesPart& part) const {
  double sources = 0;
  for (const SeriesPart& other : parts_) {
    const Solver solver = other.options.solver;
    if (solver == Solver::automatic || solver == part.options.solver) {
      sources += other.sources * weight(other.dirac, part.dirac);
    }
  }
  return static_cast<int>(std::min(sources, 0.5 * INT_MAX));
}

SolveResult SolveSeries::solve_here(int part, const FermionField& source,
                                    const SolveOptions& options, int later_sources) {
  const auto start = std::chrono::steady_clock::now();
  const DiracOperator& dirac = operators_[part];
  std::optional<DiracOperator>& settled = settled_[part];
  Course course{settled ? *settled : dirac, later_sources, settled || lender_};
  if (lender_ && !settled) course.prepared = borrowing_from(*lender_, dirac, options.solver);
  const std::chrono::duration<double> lending = std::chrono::steady_clock::now() - start;

  SolveResult result = solve_on_course(dirac, source, options, course);
  result.report.seconds += lending.count();
  if (lender_ && !settled) result.report.setup_seconds += lending.count();
  if (!lender_ && has_set_up(course.prepared)) lender_ = course.prepared;
  settled = course.prepared;
  return result;
}

SolveResult SolveSeries::solve_in_groups(int part, const FermionField& source, int later_sources) {
  const auto start = std::chrono::steady_clock::now();
  const SeriesPart& own = parts_[part];
  require_problem(own.dirac, source, own.options);
  require_finite(source.span(), "source");
  const int sources = source.shape().sources;
  return groups_->solve(source, nullptr, {own.dirac.kind(), sources}, own.options, start,
                        [&](const FermionField& b, const FermionField*, const SolveOptions& how) {
                          // The group will have as large a share of later calls as of this one.
                          const std::int64_t later =
                              std::int64_t{later_sources} * b.shape().sources / sources;
                          return solve_here(part, b, how, static_cast<int>(later));
                        });
}

SolveResult SolveSeries::solve(int part, const FermionField& source) {
  const Communicator& comm = parts_.front().dirac.lattice().state().comm;
  return comm.guard([&] {
    comm.require_shared("the part of the series", {part});
    require(part >= 0 && part < std::ssize(parts_), "the series has no part ", part);
    SeriesPart& own = parts_[part];
    own.sources = std::max(own.sources - source.shape().sources, 0);
    const int later = sources_ahead_of(own);
    SolveResult result = groups_ ? solve_in_groups(part, source, later)
                                 : solve_here(part, source, own.options, later);
    if (own.sources == 0) settled_[part].reset();
    if (std::ranges::max(parts_, {}, &SeriesPart::sources).sources == 0) lender_.reset();
    return result;
  });
}

}  // namespace plaqos
