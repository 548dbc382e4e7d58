#pragma once

#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

class RankGroups;
class Transfer;

/// What a call takes over from those before it, and knows of those after it.
struct Course {
  /// The call's operator, with the set-up to start with. The call leaves the one it ended with.
  DiracOperator prepared;
  int later_sources = 0;
  /// `Solver::automatic` is to make no set-up.
  bool is_settled = false;
};

SolveResult solve_on_course(const DiracOperator& dirac, const FermionField& source,
                            const SolveOptions& options, Course& course);

/// An operator of no public class.
struct AnyOperator : DiracOperator {
  explicit AnyOperator(std::shared_ptr<const Dirac> dirac, Aids its_aids = {})
      : DiracOperator(std::move(dirac), std::move(its_aids)) {}
};

inline bool has_set_up(const DiracOperator& dirac) {
  return dirac.aids().set_up || dirac.aids().deflation;
}

/// `dirac` with the multigrid set-up of `lender`, from which it differs in the masses only.
DiracOperator with_multigrid_of(const DiracOperator& lender, const DiracOperator& dirac);
/// The same for a `dirac` on the lattice of each group. Collective over all groups.
DiracOperator with_multigrid_of(const DiracOperator& lender, const DiracOperator& dirac,
                                const RankGroups& groups);

/// The same one for set-ups that have their test vectors in common.
const Transfer& finest_transfer(const DiracOperator& multigrid);

}  // namespace plaqos::detail
