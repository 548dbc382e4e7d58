#include "lowest_modes.hpp"

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/algebra.hpp>

#include "lanczos.hpp"
#include "memory_budget.hpp"
#include "mode_set.hpp"

namespace plaqos {
namespace detail {
namespace {

/// LAPACK counts the work space of the dense problem with 32 bits.
constexpr int most_count = 1 << 14;
// Relative to the largest eigenvalue.
constexpr double usual_tolerance = 1.5e-6, finest_in_single = 1e-6;

bool fits_basis(const ModeProblem& problem, int count) {
  return problem.dimension() <= lanczos_capacity(count) + 2 * batch_sources;
}

double search_bytes(const ModeProblem& problem, int count, Precision precision) {
  // Blocks, the work space of a rotation, and what measures residuals in double precision.
  constexpr int work_vectors = 12 * batch_sources;
  const bool is_dense = fits_basis(problem, count);
  const double size = is_dense ? static_cast<double>(problem.dimension()) : lanczos_capacity(count);
  const double dense_copies = has_device_memory() ? 1 : 6;
  return (size + work_vectors) * problem.bytes(is_dense ? Precision::float64 : precision) +
         dense_copies * size * size * sizeof(std::complex<double>);
}

class Search {
 public:
  Search(const DiracOperator& dirac, ModeProblem& problem, int count, const ModeOptions& options)
      : origin_(dirac.implementation().origin()),
        problem_(problem),
        count_(count),
        options_(options),
        bytes_(usable_bytes(problem.lattice().state(), options.most_bytes)),
        density_(problem),
        tolerance_(options.tolerance.value_or(std::max(usual_tolerance * density_.top(), 1e-30))) {}

  ModeSet run() {
    const Precision needed =
        tolerance_ >= finest_in_single * density_.top() ? Precision::float32 : Precision::float64;
    const Precision kept = options_.precision.value_or(needed);
    const Precision working = kept == Precision::float64 ? kept : needed;
    const int most = most_modes(problem_, working, bytes_);
    require(count_ <= most_count || most < most_count, "at most ", most_count,
            " modes can be sought, not ", count_);
    require(count_ <= most, count_, " modes do not fit in memory: finding them takes ",
            gigabytes(search_bytes(problem_, count_, working)), " on each rank, and with ",
            gigabytes(bytes_), " at most ", most, " modes fit");

    find(working, tolerance_);
    // Both rounding and the errors of locked modes can hold the last ones back.
    if (!is_converged() && count_ <= most_modes(problem_, Precision::float64, bytes_)) {
      find(Precision::float64, tolerance_ / 30);
    }
    return result(kept);
  }

 private:
  bool is_converged() const {
    return std::ranges::max(pairs_, {}, &Pair::residual).residual <= tolerance_;
  }

  void find(Precision precision, double tolerance) {
    vectors_.reset();
    const bool is_dense = fits_basis(problem_, count_);
    Basis basis(problem_, count_,
                is_dense ? static_cast<int>(problem_.dimension()) : lanczos_capacity(count_),
                is_dense ? Precision::float64 : precision);
    bool is_below_cut = is_dense;
    if (is_dense) pairs_ = diagonalise(problem_, basis, count_);
    // The count below the cut is only an estimate. A cut in mid-spectrum is none, and ends this.
    for (double passed = Filter::usual_passed(count_); !is_below_cut; passed *= 2) {
      constexpr int most_steps = 700;
      density_.resolve(passed, most_steps);
      const Filter filter(density_, count_, passed);
      pairs_ = lanczos(problem_, filter, basis, count_, tolerance);
      is_below_cut = std::ranges::max(pairs_, {}, &Pair::value).value < filter.cut();
    }
    vectors_ = basis.take_sorted(pairs_);
  }

  /// Rounding leaves the values as they were: it changes them by its square.
  ModeSet result(Precision kept) {
    ModeSet set{std::move(*vectors_), {}, {}, origin_, density_.top(), tolerance_, is_converged()};
    for (const Pair& pair : pairs_) set.values.push_back(pair.value);
    if (set.vectors.shape().precision != kept) {
      FermionField rounded(problem_.lattice(), problem_.shape(count_, kept));
      copy(rounded, set.vectors);
      set.vectors = std::move(rounded);
      pairs_ = measure_pairs(problem_, set.vectors.span());
      if (!options_.precision) set.converged = is_converged();
    }
    for (const Pair& pair : pairs_) set.residuals.push_back(pair.residual);
    return set;
  }

  const Origin origin_;
  ModeProblem& problem_;
  const int count_;
  const ModeOptions& options_;
  const double bytes_;
  SpectralDensity density_;
  const double tolerance_;
  std::optional<FermionField> vectors_;
  std::vector<Pair> pairs_;
};

Modes search(const DiracOperator& dirac, int count, const ModeOptions& options) {
  const double tolerance = options.tolerance.value_or(1);
  dirac.lattice().state().comm.require_shared(
      "the number of modes and their options",
      {count, tolerance, options.tolerance.has_value(), options.form, options.precision.has_value(),
       options.precision.value_or(Precision::float64)});
  require(tolerance > 0, "the tolerance must be positive, not ", tolerance);
  ModeProblem problem(dirac, options.form);
  require(count >= 1, "the number of modes must be at least 1, not ", count);
  require(count <= problem.dimension(), "this operator has only ", problem.dimension(),
          " modes, not ", count);
  const Region region("plaqos::lowest_modes");
  return Modes(std::make_shared<ModeSet>(Search(dirac, problem, count, options).run()));
}

}  // namespace

int most_modes(const ModeProblem& problem, Precision precision, double bytes) {
  int count = 0;
  while (count < std::min<std::int64_t>(most_count, problem.dimension()) &&
         search_bytes(problem, count + 1, precision) <= bytes) {
    ++count;
  }
  return count;
}

}  // namespace detail

const std::vector<double>& Modes::values() const { return set_->values; }
const std::vector<double>& Modes::residuals() const { return set_->residuals; }
const FermionField& Modes::vectors() const { return set_->vectors; }
double Modes::tolerance() const { return set_->tolerance; }
bool Modes::converged() const { return set_->converged; }

Modes lowest_modes(const DiracOperator& dirac, int count, const ModeOptions& options) {
  return dirac.lattice().state().comm.guard([&] { return detail::search(dirac, count, options); });
}

}  // namespace plaqos
