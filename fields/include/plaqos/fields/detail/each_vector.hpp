#pragma once

#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/fields/detail/vector_access.hpp>

// How kernels that treat every colour vector alike are launched.

namespace plaqos::detail {

/// Calls `action.template operator()<Real>()` with double if any span is double, else with float.
template <class Action, class... Spans>
decltype(auto) with_widest_real(const Action& action, const Spans&... spans) {
  const bool any_double = ((spans.precision == Precision::float64) || ...);
  return with_real(any_double ? Precision::float64 : Precision::float32, action);
}

template <std::floating_point Real>
PerSource<Complex<Real>> cast(const PerSource<std::complex<double>>& values) {
  PerSource<Complex<Real>> result;
  for (int s = 0; s < most_batch_sources; ++s) result[s] = plaqos::cast<Real>(values[s]);
  return result;
}

template <class Update>
struct UpdateEachSource {
  Update update;
  int sources;

  PLAQOS_INLINE void operator()(int record) const {
    for (int source = 0; source < sources; ++source) update(source, record);
  }
};

/// Runs `update(source, record)` on every colour vector of a batch shaped like `shape`.
template <class Update>
void for_each_vector(const char* label, const FieldSpan& shape, const Update& update) {
  launch(shape.lattice->queue, label, shape.records(),
         UpdateEachSource<Update>{update, shape.sources});
}

/// Combines the N doubles of `terms(source, record)` over a batch; the result is [k][source].
template <Combine How, int N, class Terms>
std::array<PerSource<double>, N> reduce_vectors(const char* label, const FieldSpan& shape,
                                                const Terms& terms) {
  std::array<double, std::size_t{N} * most_batch_sources> flat{};
  reduce<How, N>(*shape.lattice, label, shape.records(), terms,
                 std::span(flat.data(), N * shape.sources));
  std::array<PerSource<double>, N> results{};
  for (int i = 0; i < N * shape.sources; ++i) results[i % N][i / N] = flat[i];
  return results;
}

}  // namespace plaqos::detail
