#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos {
namespace {

using detail::FieldSpan;

void require_same_shape(const FermionField& x, const FermionField& y) {
  detail::require_alike(x.span(), y.span(), "the two fields");
  detail::require_sites(y.span(), x.shape().sites, "the second field");
}

/// Joins what `of_batch(first, count)` returns for each batch of sources.
template <class T, class OfBatch>
std::vector<T> for_each_source(const FermionField& x, const OfBatch& of_batch) {
  std::vector<T> results;
  detail::for_each_batch(x.shape().sources, [&](int first, int count) {
    const detail::PerSource<T> batch = of_batch(first, count);
    results.insert(results.end(), batch.begin(), batch.begin() + count);
  });
  return results;
}

}  // namespace

std::vector<double> norm2(const FermionField& x) {
  return for_each_source<double>(
      x, [&](int first, int count) { return detail::norm2(x.span().slice(first, count)); });
}

std::vector<std::complex<double>> dot(const FermionField& x, const FermionField& y) {
  require_same_shape(x, y);
  return for_each_source<std::complex<double>>(x, [&](int first, int count) {
    return detail::dot(x.span().slice(first, count), y.span().slice(first, count));
  });
}

void axpby(std::complex<double> a, const FermionField& x, std::complex<double> b, FermionField& y) {
  require_same_shape(x, y);
  x.lattice().state().comm.require_shared("the coefficients of axpby",
                                          {a.real(), a.imag(), b.real(), b.imag()});
  detail::for_each_batch(x.shape().sources, [&](int first, int count) {
    const FieldSpan in = x.span().slice(first, count);
    const FieldSpan out = y.span().slice(first, count);
    if (b == 0.0) return detail::assign(out, detail::coefficients(a), in);
    detail::assign(out, detail::coefficients(a), in, detail::coefficients(b), out);
  });
}

void copy(FermionField& to, const FermionField& from) {
  detail::require_alike(to.span(), from.span(), "the two fields");
  const Sites common = from.shape().sites == Sites::all ? to.shape().sites : from.shape().sites;
  if (to.shape().sites != Sites::all) detail::require_sites(to.span(), common, "the target");
  detail::assign(to.span().on(common), from.span().on(common));
}

}  // namespace plaqos
