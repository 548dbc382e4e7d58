#include "basis.hpp"

#include <cmath>
#include <numeric>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/block_products.hpp>

namespace plaqos::detail {
namespace {

double rounding_of(const FieldSpan& x) { return x.precision == Precision::float64 ? 1e-16 : 6e-8; }

double largest_norm(const FieldSpan& x) { return std::sqrt(std::ranges::max(norm2(x))); }

}  // namespace

std::vector<Pair> measure_pairs(const ModeProblem& problem, const FieldSpan& vectors) {
  constexpr int width = 6;
  const FermionField work(problem.lattice(), problem.shape(2 * width, Precision::float64));
  std::vector<Pair> pairs;
  for (int first = 0; first < vectors.sources; first += width) {
    const int count = std::min(width, vectors.sources - first);
    const FieldSpan v = work.span().slice(0, count), image = work.span().slice(width, count);
    assign(v, vectors.slice(first, count));
    problem.a().apply(image, v, Dagger::no);
    const std::vector<double> sizes = norm2(v);
    Coefficients negated = dot(v, image);
    for (int s = 0; s < count; ++s) negated[s] = -negated[s].real() / sizes[s];
    assign(image, 1, image, negated, v);
    const std::vector<double> left = norm2(image);
    for (int s = 0; s < count; ++s) {
      pairs.push_back({0 - negated[s].real(), std::sqrt(left[s] / sizes[s])});
    }
  }
  return pairs;
}

Basis::Basis(ModeProblem& problem, int count, int capacity, Precision precision)
    : problem_(problem),
      head_(problem.lattice(), problem.shape(count, precision)),
      tail_(problem.lattice(), problem.shape(std::max(capacity - count, 1), precision)),
      work_(problem.lattice(), problem.shape(2 * batch_sources, precision)) {}

std::vector<FieldSpan> Basis::parts(int first, int count) const {
  std::vector<FieldSpan> all;
  for (const FieldSpan& whole : {head_.span(), tail_.span()}) {
    const int begin = std::max(first, 0), end = std::min(first + count, whole.sources);
    if (begin < end) all.push_back(whole.slice(begin, end - begin));
    first -= whole.sources;
  }
  return all;
}

void Basis::load(const FieldSpan& to, int first) const {
  int done = 0;
  for (const FieldSpan& part : parts(first, to.sources)) {
    assign(to.slice(done, part.sources), part);
    done += part.sources;
  }
}

void Basis::store(int first, const FieldSpan& from) const {
  int done = 0;
  for (const FieldSpan& part : parts(first, from.sources)) {
    assign(part, from.slice(done, part.sources));
    done += part.sources;
  }
}

Coefficients Basis::project_out(const FieldSpan& x, int first, int count) const {
  Coefficients all;
  for (const FieldSpan& part : parts(first, count)) {
    Coefficients overlaps = gram(part, x);
    all.insert(all.end(), overlaps.begin(), overlaps.end());
    for (std::complex<double>& overlap : overlaps) overlap = -overlap;
    add_combinations(x, part, overlaps);
  }
  return all;
}

double Basis::normalise(const FieldSpan& x) const {
  auto [values, vectors] = eigensystem(x.lattice->comm, gram(x, x), x.sources);
  if (!(values.back() > 0)) return 0;
  const double floor = 100 * rounding_of(x) * values.back();  // what is below it is not resolved
  for (std::size_t k = 0; k < vectors.size(); ++k) {
    vectors[k] /= std::sqrt(std::max(values[k % x.sources], floor));
  }
  const FieldSpan old = spare().slice(0, x.sources);
  assign(old, x);
  set_zero(x);
  add_combinations(x, old, vectors);
  return std::sqrt(std::max(values.front(), 0.0));
}

// A pass leaves errors of a rounding of x as it was. So it is the last only if little cancelled.
Coefficients Basis::orthonormalise(const FieldSpan& x, int first_near, int count) {
  constexpr int most_passes = 12;
  constexpr double most_cancelled = 8;
  const double initial = largest_norm(x);
  const Coefficients near = project_out(x, first_near, count - first_near);
  double size = largest_norm(x);
  Coefficients overlaps = project_out(x, 0, count);
  for (std::size_t k = 0; k < near.size(); ++k) overlaps[first_near * x.sources + k] += near[k];

  const double least = eigensystem(x.lattice->comm, gram(x, x), x.sources).values.front();
  if (least <= 1e-6 * initial * initial) {  // noise as small as a rounding changes nothing else
    const FieldSpan noise = spare().slice(0, x.sources);
    problem_.draw(noise);
    assign(x, initial > 0 ? 1 / (rounding_of(x) * initial) : 0, x, 1, noise);
    size = HUGE_VAL;
  }
  for (int pass = 0; normalise(x) * most_cancelled < size; ++pass) {
    require(pass < most_passes, "the eigensolver cannot make its vectors orthogonal");
    size = 1;
    project_out(x, 0, count);
  }
  normalise(x);
  return overlaps;
}

void Basis::rotate(int first, const Eigensystem& system, int kept) const {
  const std::size_t size = system.values.size();
  Coefficients columns(size * kept);
  for (std::size_t row = 0; row < size; ++row) {
    std::copy_n(&system.vectors[row * size], kept, &columns[row * kept]);
  }
  combine_in_place(parts(first, static_cast<int>(size)), columns, kept);
}

std::vector<Pair> Basis::measure(int first, int count) const {
  std::vector<Pair> pairs;
  for (const FieldSpan& part : parts(first, count)) {
    std::ranges::copy(measure_pairs(problem_, part), std::back_inserter(pairs));
  }
  return pairs;
}

FermionField Basis::take_sorted(std::vector<Pair>& pairs) {
  const FieldSpan held = spare().slice(0, 1);
  for (auto place = pairs.begin(); place != pairs.end(); ++place) {
    const auto least = std::ranges::min_element(place, pairs.end(), {}, &Pair::value);
    if (least == place) continue;
    const FieldSpan a = head_.span().slice(static_cast<int>(place - pairs.begin()), 1);
    const FieldSpan b = head_.span().slice(static_cast<int>(least - pairs.begin()), 1);
    assign(held, a);
    assign(a, b);
    assign(b, held);
    std::iter_swap(place, least);
  }
  return std::move(head_);
}

}  // namespace plaqos::detail
