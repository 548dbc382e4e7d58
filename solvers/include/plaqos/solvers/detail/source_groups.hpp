#pragma once

#include <chrono>
#include <map>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

class RankGroups;

/// True if `ranks_per_lattice` makes more than one group. Throws unless all ranks give the same,
/// and it divides them.
bool splits_ranks(const Lattice& lattice, std::optional<int> ranks_per_lattice);

/// Solves in groups of ranks, each with its own copy of the operator and a share of the sources.
/// Calls are collective over the whole lattice.
class SourceGroups {
 public:
  /// Solves on the lattice of a group. `guess` may be null.
  using Solve = std::function<SolveResult(const FermionField& source, const FermionField* guess,
                                          const SolveOptions& options)>;

  /// For options of which `splits_ranks` is true.
  SourceGroups(const Lattice& whole, const SolveOptions& options);

  /// With the modes or the multigrid set-up that `options` let it use. Copies share what their
  /// originals share, which must outlive this.
  DiracOperator copy_of(const DiracOperator& dirac, const SolveOptions& options);

  /// The input has been checked. `solution` has the same number of entries for each source.
  SolveResult solve(const FermionField& source, const FermionField* guess,
                    const FieldShape& solution, const SolveOptions& options,
                    std::chrono::steady_clock::time_point start, const Solve& solve_share) const;

  /// What the copies take on each rank.
  double bytes() const { return bytes_; }

 private:
  /// Throws unless each rank has room for `bytes` more. `what` names them.
  void require_room(double bytes, const char* what, const SolveOptions& options) const;
  /// The copy that `make` gave when `original`, which has `bytes` on a rank, was first seen.
  template <class T, class Make>
  std::shared_ptr<const T> once(const void* original, double bytes, const SolveOptions& options,
                                const Make& make);

  DiracOperator plain_copy_of(const DiracOperator& dirac, const SolveOptions& options);

  Lattice whole_;
  const RankGroups& groups_;
  std::map<const void*, std::shared_ptr<const void>> copies_;
  double bytes_ = 0;
};

}  // namespace plaqos::detail
