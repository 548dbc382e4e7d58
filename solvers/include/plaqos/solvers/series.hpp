#pragma once

#include <plaqos/solvers/solve.hpp>

namespace plaqos {

namespace detail {
class SourceGroups;
}

/// The solves that a series has in store for one operator.
struct SeriesPart {
  DiracOperator dirac;
  /// In all its calls together. It steers the choice of method, and is no limit.
  int sources;
  SolveOptions options{};
};

/// Solves that come in several calls, as when their sources do not fit in memory together. The
/// sources still to come count towards the choice of method. A set-up that one call makes, or that
/// a `Deflated` or a `Multigrid` among the parts brings, serves the later calls at every mass, and
/// is freed after the last source. Solve at the lightest mass first.
class SolveSeries {
 public:
  /// Throws unless the operators differ in their masses only: mass, or kappa and mu. All parts
  /// must have one `ranks_per_lattice`; each group keeps its operators and its set-up.
  explicit SolveSeries(std::vector<SeriesPart> parts);

  /// As `plaqos::solve`, with the operator and the options of that part.
  [[nodiscard]] SolveResult solve(int part, const FermionField& source);

 private:
  int sources_ahead_of(const SeriesPart& part) const;
  /// On the lattice of `operators_`.
  SolveResult solve_here(int part, const FermionField& source, const SolveOptions& options,
                         int later_sources);
  SolveResult solve_in_groups(int part, const FermionField& source, int later_sources);

  std::vector<SeriesPart> parts_;
  /// Null if all ranks share the sites.
  std::shared_ptr<detail::SourceGroups> groups_;
  /// Those of the parts, or their copies in this rank's group.
  std::vector<DiracOperator> operators_;
  /// For each part that is under way, its operator with the set-up that it has settled on, if any.
  std::vector<std::optional<DiracOperator>> settled_;
  /// The first operator to have a set-up.
  std::optional<DiracOperator> lender_;
};

}  // namespace plaqos
