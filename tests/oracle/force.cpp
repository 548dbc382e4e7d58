#include "oracle/force.hpp"

#include "oracle/staggered.hpp"

namespace plaqos::oracle {
namespace {

Values first_level(const Box& box, const Values& links) {
  return fat_links(box, links, {1. / 8, 1. / 16, 1. / 64, 1. / 384, 0});
}

// Sylvester's criterion, for a Hermitian matrix.
bool is_positive(const Matrix& h) {
  return h(0, 0).real() > 0 && (h(0, 0) * h(1, 1) - h(0, 1) * h(1, 0)).real() > 0 &&
         determinant(h).real() > 0;
}

// V (V†V + filter)^(-1/2), by the coupled iteration of Newton and Schulz.
Matrix filtered_projection(const Matrix& v, double filter) {
  const Matrix square = adjoint(v) * v + filter * unit_matrix();
  const double size = trace(square).real();
  Matrix root = (1 / size) * square;
  Matrix inverse_root = unit_matrix();
  for (int i = 0; i < 40; ++i) {
    const Matrix factor = 1.5 * unit_matrix() - 0.5 * (inverse_root * root);
    root = root * factor;
    inverse_root = factor * inverse_root;
  }
  return (1 / std::sqrt(size)) * (v * inverse_root);
}

}  // namespace

Values random_algebra(int count, unsigned seed) {
  Values matrices = random_numbers(9 * count, seed);
  for (int k = 0; k < count; ++k) {
    const Matrix a = 0.5 * (matrix_at(matrices, k) - adjoint(matrix_at(matrices, k)));
    set_matrix(matrices, k, a - (trace(a) / 3.0) * unit_matrix());
  }
  return matrices;
}

Values evolved_links(const Values& links, double s, const Values& algebra) {
  Values result(links.size());
  for (int k = 0; k < static_cast<int>(links.size() / 9); ++k) {
    Matrix term = matrix_at(links, k);
    Matrix sum = term;
    for (int order = 1; trace(adjoint(term) * term).real() > 1e-40; ++order) {
      term = (s / order) * (matrix_at(algebra, k) * term);
      sum = sum + term;
    }
    set_matrix(result, k, sum);
  }
  return result;
}

double pairing(const Values& algebra, const Values& force) {
  double sum = 0;
  for (int k = 0; k < static_cast<int>(algebra.size() / 9); ++k) {
    sum += trace(matrix_at(algebra, k) * matrix_at(force, k)).real();
  }
  return sum;
}

double slope(const std::function<double(const Values&)>& action, const Values& links,
             const Values& algebra, double step) {
  const auto rise = [&](double s) {
    return action(evolved_links(links, s, algebra)) - action(evolved_links(links, -s, algebra));
  };
  return (8 * rise(step) - rise(2 * step)) / (12 * step);
}

LinearisedQuarkAction::LinearisedQuarkAction(const Box& box, const Values& base,
                                             std::vector<Term> terms, const Phases& boundary,
                                             double filter)
    : box_(box), terms_(std::move(terms)), boundary_(boundary), filter_(filter) {
  const Values smeared = first_level(box, base);
  for (int k = 0; k < 4 * box.volume(); ++k) {
    const Matrix v = matrix_at(smeared, k);
    if (v.elements == Matrix{}.elements) continue;
    if (is_positive(adjoint(v) * v - filter * unit_matrix())) continue;
    offsets_.emplace_back(k, unitary_part(v) - filtered_projection(v, filter));
  }
}

double LinearisedQuarkAction::operator()(const Values& links) const {
  const Values v = first_level(box_, links);
  Values w(v.size());
  for (int k = 0; k < 4 * box_.volume(); ++k) set_matrix(w, k, unitary_part(matrix_at(v, k)));
  for (const auto& [k, offset] : offsets_) {
    set_matrix(w, k, filtered_projection(matrix_at(v, k), filter_) + offset);
  }
  const Values fat = fat_links(box_, w, {1, 1. / 16, 1. / 64, 1. / 384, -1. / 8});
  double sum = 0;
  for (const Term& term : terms_) {
    const StaggeredLinks own{combined(1, fat, term.naik_epsilon / 8, w),
                             naik_links(box_, w, -(1 + term.naik_epsilon) / 24)};
    const Values hopped = on_parity(box_, staggered_hop(box_, own, boundary_, term.vector), 0);
    for (std::size_t i = 0; i < hopped.size(); ++i) {
      sum += 2 * term.residue * (std::conj(term.vector[i]) * hopped[i]).real();
    }
  }
  return sum;
}

}  // namespace plaqos::oracle
