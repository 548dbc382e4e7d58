#include "deflation.hpp"

#include <cmath>
#include <numbers>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/block_products.hpp>

#include "dense.hpp"
#include "mode_set.hpp"

namespace plaqos::detail {
namespace {

ModeForm form_of(const Modes& modes) {
  return modes.vectors().shape().sites == Sites::all ? ModeForm::whole : ModeForm::even_odd;
}

/// U x or U† x, for a matrix x of this many columns.
Coefficients rotated(const Coefficients& u, Dagger dagger, const Coefficients& x, int columns) {
  const std::size_t size = x.size() / columns;
  Coefficients product(x.size());
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < size; ++k) {
      const auto factor = dagger == Dagger::no ? u[i * size + k] : std::conj(u[k * size + i]);
      for (int j = 0; j < columns; ++j) product[i * columns + j] += factor * x[k * columns + j];
    }
  }
  return product;
}

}  // namespace

Deflation::Deflation(const DiracOperator& dirac, const Modes& modes)
    : dirac_(dirac.shared_implementation()),
      staggered_(as_staggered(*dirac_)),
      modes_(modes),
      values_(modes.values()) {
  require_same_lattice(dirac.lattice().state(), modes.vectors().lattice().state(),
                       "the operator and the modes");
  require_same_origin(modes.set().origin, dirac_->origin(), "the modes were");
  if (staggered_ != nullptr) {
    for (double& value : values_) value += 4 * staggered_->mass() * staggered_->mass();
  } else {
    diagonalise();
  }
  // An eigenvalue that is within its error of 0 is left to CG.
  const double rounding = 1e-14 * modes.set().top;
  for (int k = 0; k < modes.count(); ++k) {
    const double square = modes.residuals()[k] * modes.residuals()[k];
    const bool is_clear = values_[k] > std::max(10 * square / modes.set().top, rounding);
    weights_.push_back(is_clear ? 1 / values_[k] : 0);
    // The odd mode is D v, and this is its (D v)† A (D v).
    const double odd = modes.values()[k] * values_[k] + square;
    odd_weights_.push_back(is_clear && odd > rounding * rounding ? 1 / odd : 0);
  }
}

// The modes may be those of another mass, at which they are not eigenvectors.
void Deflation::diagonalise() {
  const std::unique_ptr<ReducedSystem> a = system();
  require(dirac_->kind() == modes_.vectors().shape().kind && a->sites() == vectors().sites,
          "the modes are of another kind of fermion than the operator's, or on other sites");
  const int count = modes_.count();
  const FieldStorage x("modes in double precision",
                       vectors().slice(0, std::min(count, batch_sources)), Precision::float64);
  const FieldStorage image("image of modes", x.span, Precision::float64);
  Coefficients projected(std::size_t{1} * count * count);
  for_each_batch(count, [&](int first, int columns) {
    assign(x.span.slice(0, columns), vectors().slice(first, columns));
    a->apply(image.span.slice(0, columns), x.span.slice(0, columns), Dagger::no);
    const Coefficients part =
        gram(vectors().slice(0, first + columns), image.span.slice(0, columns));
    for (std::size_t k = 0; k < part.size(); ++k) {
      projected[k / columns * count + first + k % columns] = part[k];
    }
  });
  Eigensystem ritz = eigensystem(vectors().lattice->comm, std::move(projected), count);
  values_ = std::move(ritz.values);
  rotation_ = std::move(ritz.vectors);
}

std::unique_ptr<ReducedSystem> Deflation::system() const {
  // The modes serve the even sites best. That is worth a round that makes up for dividing by m.
  constexpr double lightest_for_even = 1e-7;
  if (staggered_ != nullptr && std::abs(staggered_->mass()) >= lightest_for_even) {
    return staggered_->schur_form(Sites::even);
  }
  return positive_system(*dirac_, form_of(modes_), std::max(values_.back(), 1e-12));
}

double Deflation::iterations_per_digit() const {
  const double top = modes_.set().top + values_.back();
  return std::numbers::ln10 / 2 * std::sqrt(top / std::max(values_.back(), 1e-10 * top + 1e-300));
}

void Deflation::weigh(const FieldSpan& out, const FieldSpan& in,
                      const std::vector<double>& weights) const {
  Coefficients shares = gram(vectors(), in);
  if (!rotation_.empty()) shares = rotated(rotation_, Dagger::yes, shares, in.sources);
  for (std::size_t k = 0; k < shares.size(); ++k) shares[k] *= weights[k / in.sources];
  if (!rotation_.empty()) shares = rotated(rotation_, Dagger::no, shares, in.sources);
  set_zero(out);
  add_combinations(out, vectors(), shares);
}

void Deflation::apply(const FieldSpan& out, const FieldSpan& in, Dagger /*dagger*/) const {
  if (in.sites == vectors().sites) return weigh(out, in, weights_);
  // A staggered system on all sites. The even part of `out` serves as work space first.
  const FieldSpan even = out.on(Sites::even), odd = out.on(Sites::odd);
  staggered_->hop(even, -1, in, 0, even);
  weigh(even, even, odd_weights_);
  staggered_->hop(odd, 1, even, 0, odd);
  weigh(even, in.on(Sites::even), weights_);
}

void Deflation::low_mode_part(const FieldSpan& x, const FieldSpan& b) const {
  if (staggered_ == nullptr) {
    const std::unique_ptr<ReducedSystem> a = system();
    const FieldStorage y("low-mode solution", b.with(a->sites()), Precision::float64);
    a->make_right_side(y.span, b);
    weigh(y.span, y.span, weights_);
    return a->make_solution(x, y.span, b);
  }
  // M⁻¹ = M† A⁻¹ = A⁻¹ M†. On even sites the second form spares dividing by an eigenvalue of D².
  const FieldStorage y("low-mode solution", b, Precision::float64);
  const FieldSpan even = x.on(Sites::even);
  apply(y.span, b, Dagger::no);
  staggered_->apply(x, y.span, Dagger::yes);
  staggered_->hop(even, -1, b, 2 * staggered_->mass(), b);
  weigh(even, even, weights_);
}

}  // namespace plaqos::detail
