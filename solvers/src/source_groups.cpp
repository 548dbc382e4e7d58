#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/regroup.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>
#include <plaqos/solvers/deflated.hpp>
#include <plaqos/solvers/detail/source_groups.hpp>

#include "adviser.hpp"
#include "course.hpp"
#include "memory_budget.hpp"
#include "modes/deflation.hpp"
#include "modes/mode_set.hpp"
#include "problem.hpp"

namespace plaqos::detail {
namespace {

double bytes_of(const RecordField& field) {
  return 2 * static_cast<double>(field.bytes(Precision::float64));
}

/// Of one source.
double bytes_of(const Lattice& lattice, const FieldShape& shape) {
  const FieldLayout layout =
      fermion_layout(lattice.state(), components_of(shape.kind), 1, shape.sites, shape.precision);
  return 1.0 * layout.records() * vector_bytes(shape.precision);
}

/// Has the caller's `progress`, which only some ranks may have, stop all groups.
void pass_on_stops(const Communicator& all, SolveOptions& options, StopRequests& stops) {
  double is_watched = options.progress ? 1 : 0;
  all.combine(Combine::max, {&is_watched, 1});
  if (is_watched == 0) return;
  options.progress = [&stops, callers = options.progress](int iterations, double residual) {
    if (callers && callers(iterations, residual) == Progress::stop) stops.request();
    return stops.poll() ? Progress::stop : Progress::go_on;
  };
}

/// That of all groups but for what `make_result` fills in. `own` is empty in an idle group.
SolveReport joined(const RankGroups& groups, const SolveReport& own, const Share& share,
                   int entries) {
  constexpr std::size_t each = 4;
  std::vector<double> numbers(each * entries);
  for (int s = 0; s < share.count && groups.lattice().rank() == 0; ++s) {
    const auto& [reason, iterations, true_residual, slice_residual] = own.sources[s];
    std::ranges::copy(
        std::array{static_cast<double>(reason), 1.0 * iterations, true_residual, slice_residual},
        &numbers[each * (share.first + s)]);
  }
  groups.whole().comm.combine(Combine::sum, numbers);
  // The methods with a set-up come last in `Solver`.
  std::array most{static_cast<double>(own.solver), 1.0 * own.modes, own.setup_seconds,
                  1.0 * own.batch};
  groups.whole().comm.combine(Combine::max, most);

  SolveReport report{.solver = static_cast<Solver>(most[0]),
                     .modes = static_cast<int>(most[1]),
                     .setup_seconds = most[2],
                     .batch = static_cast<int>(most[3])};
  for (std::size_t k = 0; k < numbers.size(); k += each) {
    report.sources.push_back({static_cast<StopReason>(numbers[k]), static_cast<int>(numbers[k + 1]),
                              numbers[k + 2], numbers[k + 3]});
  }
  return report;
}

}  // namespace

bool splits_ranks(const Lattice& lattice, std::optional<int> ranks_per_lattice) {
  const Communicator& comm = lattice.state().comm;
  const int each = ranks_per_lattice.value_or(comm.size());
  comm.require_shared("ranks_per_lattice", {each});
  require(each >= 1, "ranks_per_lattice must be at least 1, not ", each);
  require(comm.size() % each == 0, "ranks_per_lattice = ", each,
          " does not divide the number of ranks, ", comm.size());
  return each < comm.size();
}

SourceGroups::SourceGroups(const Lattice& whole, const SolveOptions& options)
    : whole_(whole),
      groups_(whole.state().workspace<RankGroups>(options.ranks_per_lattice.value_or(1))) {}

void SourceGroups::require_room(double bytes, const char* what, const SolveOptions& options) const {
  const double usable = usable_bytes(whole_.state(), options.most_bytes);
  const double room = std::clamp(options.most_bytes.value_or(HUGE_VAL) - bytes_, 0.0, usable);
  require(bytes <= room, "with ranks_per_lattice = ", groups_.lattice().state().comm.size(), ", ",
          what, " takes another ", gigabytes(bytes), " on each rank, and only ", gigabytes(room),
          " are left: give each lattice more ranks");
}

template <class T, class Make>
std::shared_ptr<const T> SourceGroups::once(const void* original, double bytes,
                                            const SolveOptions& options, const Make& make) {
  std::shared_ptr<const void>& copy = copies_[original];
  if (!copy) {
    require_room(bytes * groups_.count(), "a group's copy of the operator", options);
    copy = std::shared_ptr<const T>(make());
    bytes_ += bytes * groups_.count();
  }
  return std::static_pointer_cast<const T>(copy);
}

DiracOperator SourceGroups::plain_copy_of(const DiracOperator& dirac, const SolveOptions& options) {
  std::shared_ptr<const Dirac> copy;
  if (const StaggeredDirac* staggered = as_staggered(dirac.implementation())) {
    const StaggeredLinks& whole = *staggered->links();
    const double bytes = bytes_of(whole.one_link.records()) +
                         (whole.three_link ? bytes_of(whole.three_link->records()) : 0);
    const auto links = once<StaggeredLinks>(&whole, bytes, options, [&] {
      StaggeredLinks made{{whole.one_link, groups_}, std::nullopt, whole.origin, whole.hisq};
      if (whole.three_link) made.three_link.emplace(*whole.three_link, groups_);
      return std::make_shared<StaggeredLinks>(std::move(made));
    });
    groups_.run([&] { copy = std::make_shared<StaggeredDirac>(links, staggered->mass()); });
    return AnyOperator(copy);
  }

  const auto& wilson = as<WilsonDirac>(dirac.implementation());
  const SiteTerm& term = wilson.site_term();
  const auto links =
      once<HopLinks>(&wilson.links(), bytes_of(wilson.links().records()), options,
                     [&] { return std::make_shared<HopLinks>(wilson.links(), groups_); });
  std::shared_ptr<const RecordField> clover;
  if (term.clover) {
    clover = once<RecordField>(term.clover.get(), bytes_of(*term.clover), options, [&] {
      return std::make_shared<RecordField>(*term.clover, groups_);
    });
  }
  return AnyOperator(once<Dirac>(&wilson, term.inverse ? bytes_of(*term.inverse) : 0, options, [&] {
    groups_.run([&] { copy = std::make_shared<WilsonDirac>(wilson, links, clover); });
    return copy;
  }));
}

DiracOperator SourceGroups::copy_of(const DiracOperator& dirac, const SolveOptions& options) {
  const Dirac& whole = dirac.implementation();
  const Aids& aids = dirac.aids();
  const bool is_built_in =
      as_staggered(whole) != nullptr || dynamic_cast<const WilsonDirac*>(&whole) != nullptr;
  require(is_built_in && !aids.preconditioner, "ranks_per_lattice cannot give groups of ranks ",
          is_built_in ? "a preconditioner" : "an operator", " of your own: make it on a Lattice ",
          "of each group's communicator, or leave the option out");
  DiracOperator copy = plain_copy_of(dirac, options);
  const bool is_free = options.solver == Solver::automatic;

  if (aids.deflation && (is_free || options.solver == Solver::deflated)) {
    const ModeSet& set = aids.deflation->modes().set();
    const Modes modes(once<ModeSet>(&set, kept_bytes(dirac), options, [&] {
      const std::vector<Share> shares = groups_.all_for_each(set.vectors.shape().sources);
      return std::make_shared<ModeSet>(ModeSet{to_groups(groups_, shares, set.vectors).value(),
                                               set.values, set.residuals, set.origin, set.top,
                                               set.tolerance, set.converged});
    }));
    groups_.run([&] { copy = Deflated(copy, modes); });
  } else if (aids.set_up && (is_free || options.solver == Solver::multigrid)) {
    const auto lender = once<DiracOperator>(
        &finest_transfer(dirac), kept_bytes(dirac), options,
        [&] { return std::make_shared<DiracOperator>(with_multigrid_of(dirac, copy, groups_)); });
    if (&lender->implementation() == &copy.implementation()) return *lender;
    groups_.run([&] { copy = with_multigrid_of(*lender, copy); });
  }
  return copy;
}

SolveResult SourceGroups::solve(const FermionField& source, const FermionField* guess,
                                const FieldShape& solution, const SolveOptions& options,
                                std::chrono::steady_clock::time_point start,
                                const Solve& solve_share) const {
  const int entries = solution.sources / source.shape().sources;
  const std::vector<Share> shares = groups_.deal(source.shape().sources);
  std::vector<Share> solved_shares = shares;
  for (Share& share : solved_shares) share = {share.first * entries, share.count * entries};
  FermionField x(whole_, solution);

  const Lattice& lattice = groups_.lattice();
  const double bytes = shares.front().count *
                       (bytes_of(lattice, source.shape()) + entries * bytes_of(lattice, solution) +
                        (guess != nullptr ? bytes_of(lattice, guess->shape()) : 0));
  require_room(bytes, "a group's share of the sources and solutions", options);
  const std::optional<FermionField> b = to_groups(groups_, shares, source);
  const std::optional<FermionField> x0 =
      guess != nullptr ? to_groups(groups_, shares, *guess) : std::nullopt;

  StopRequests stops(groups_);
  SolveOptions in_group = options;
  if (in_group.most_bytes) *in_group.most_bytes -= bytes_ + bytes;
  pass_on_stops(whole_.state().comm, in_group, stops);
  std::optional<FermionField> solved;
  SolveReport report;
  groups_.run([&] {
    try {
      lattice.state().comm.guard([&] {
        if (!b) return;
        SolveResult result = solve_share(*b, x0 ? &*x0 : nullptr, in_group);
        solved.emplace(std::move(result.solution));
        report = std::move(result.report);
      });
    } catch (const std::exception&) {
      stops.request();
      stops.finish();
      throw;
    }
    stops.finish();
  });
  from_groups(groups_, solved_shares, x, solved);
  return make_result(
      std::move(x), joined(groups_, report, solved_shares[groups_.own()], solution.sources), start);
}

}  // namespace plaqos::detail
