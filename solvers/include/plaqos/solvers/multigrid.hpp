#pragma once

#include <functional>
#include <plaqos/io/destination.hpp>
#include <plaqos/operators/wilson/operators.hpp>
#include <vector>

namespace plaqos {

/// One step from a level to the next coarser one. A 0 anywhere leaves the choice to the library.
struct Coarsening {
  /// The sites that become one coarse site. It must divide the local extents of the finer level.
  Coordinates block{};
  /// At most the numbers of one chirality in a block.
  int test_vectors = 0;
  /// Applications of the finer level's Schur form after each coarse correction; at most 32.
  int smoothing_steps = 0;
  /// The solve on the coarser level ends at this relative residual, below 1,
  double tolerance = 0;
  /// or after this many iterations; at most 1000.
  int max_iterations = 0;
};

struct MultigridOptions {
  /// From 2 to 8, the finest included. If 0, as many as make the coarsest small.
  int levels = 0;
  /// From the finest level down. Those left out are chosen from the local lattice.
  std::vector<Coarsening> coarsenings{};
  /// Rounds of inverse iteration on the test vectors, each with the cycle of the round before.
  std::optional<int> setup_iterations{};
  /// The coarsest level takes this multiple of mu, at least 1.
  std::optional<double> coarsest_mu_factor{};
  CoarseForm coarse_form = CoarseForm::plain;
  /// Of the coarse hops, and the finest smoother and transfer: float32 or fixed16. If absent, the
  /// faster on this back end.
  std::optional<Precision> link_precision{};
};

/// A Wilson-type operator together with an adaptive multigrid set-up for it. It applies as that
/// operator does, and `solve` uses the set-up unless it is told to use another method.
class Multigrid : public DiracOperator {
 public:
  /// Does the set-up. `dirac` must be a `Wilson` operator. Options that do not fit
  /// the lattice throw before anything is computed; the message names the level and what would fit.
  explicit Multigrid(const DiracOperator& dirac, const MultigridOptions& options = {});

  /// With every choice filled in.
  const MultigridOptions& options() const;

  /// The same operator but for one number, with the same test vectors. They serve either sign of mu
  /// and nearby masses. In the plain form the coarse links are shared too.
  Multigrid with_kappa(double kappa) const;
  Multigrid with_mu(double mu) const;
  /// The doublet, or without `epsilon` one flavour.
  Multigrid with_epsilon(std::optional<double> epsilon) const;

  /// A set-up for `dirac`, whose links differ a little from these, as after a step of molecular
  /// dynamics. It starts from these test vectors, and takes a fraction of the time of a new one.
  [[nodiscard]] Multigrid refresh(const DiracOperator& dirac) const;

 private:
  friend Multigrid read_multigrid(const std::string& path, const DiracOperator& dirac);

  Multigrid(std::shared_ptr<const detail::Dirac> dirac, detail::Aids its_aids)
      : DiracOperator(std::move(dirac), std::move(its_aids)) {}

  Multigrid changed(const std::function<void(WilsonOptions&)>& change) const;
};

/// Saves the options and the finest test vectors in a LIME file that any rank grid reads. An old
/// file stays whole until the new one is complete.
void write_multigrid(const std::string& path, const Multigrid& multigrid);
void write_multigrid(Destination& destination, const Multigrid& multigrid);

/// Builds the coarse levels for `dirac` from saved test vectors, with the default blocks if the
/// saved ones do not fit this rank grid. Throws if the file is damaged, or if its operator differs
/// in more than kappa and mu.
[[nodiscard]] Multigrid read_multigrid(const std::string& path, const DiracOperator& dirac);

}  // namespace plaqos
