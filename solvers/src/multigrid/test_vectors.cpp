#include "test_vectors.hpp"

#include "cycle.hpp"

namespace plaqos::detail {

TestVectors::TestVectors(const LevelShape& shape, int count)
    : field_(shape, "test vectors", count, Cover::all_parts) {
  set_random(span(), 0);
}

void TestVectors::inherit(const TestVectors& finer, const Transfer& transfer) {
  for_each_batch(std::min(span().sources, finer.span().sources), [&](int first, int count) {
    transfer.restrict(span().slice(first, count), finer.span().slice(first, count));
  });
}

// Smoothing v as a guess for (1 - K) x = small v keeps its low modes, and damps the rest to no less
// than `small` of what they were, however heavy the quark.
void TestVectors::relax(const Level& level) {
  constexpr int least_steps = 32;
  constexpr double small = 1e-3;
  const int batch = std::min(span().sources, most_batch_sources);
  const LevelSchurForm form(*level.op, batch);
  const LevelField work(span().shape, "relaxation fields", 2 * batch, Cover::one_part);
  for (int steps = 0; steps < least_steps; steps += static_cast<int>(level.smoother.size())) {
    for_each_batch(span().sources, [&](int first, int count) {
      const LevelSpan v = span().slice(first, count);
      const LevelSpan c = work.view(count);
      assign(c, small, v.on(0), 0, v.on(0));
      smooth(form, level.smoother, v.on(0), c, work.span.slice(batch, count), c);
      if (v.parts == 2) level.op->hop(v.on(1), -1, v.on(0), 0, v.on(1));
    });
    orthonormalise();
  }
}

void TestVectors::improve(std::span<const Level> levels, const MultigridOptions& options) {
  const int batch = std::min(span().sources, most_batch_sources);
  Cycle cycle(levels, options, batch);
  const LevelField right_side(span().shape, "test vector source", batch, Cover::one_part);
  const LevelField solution(span().shape, "improved test vectors", batch, Cover::all_parts);
  for_each_batch(span().sources, [&](int first, int count) {
    const LevelSpan v = span().slice(first, count);
    const LevelSpan x = solution.view(count);
    cycle.schur_form().make_right_side(right_side.view(count), v);
    cycle.precondition(x.on(0), right_side.view(count));
    cycle.schur_form().make_solution(x, v);
    assign(v, 1, x, 0, x);
  });
  orthonormalise();
}

void TestVectors::orthonormalise() {
  const GramSchmidt gram_schmidt(span(), 1, span().sources);
  for (int k = 0; k < span().sources; ++k) {
    for (int pass = 0; pass < 2; ++pass) gram_schmidt.step(span(), 1, k);
  }
  span().shape.lattice->queue.wait("plaqos: finish with the Gram-Schmidt coefficients");
}

}  // namespace plaqos::detail
