#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/block_products.hpp>

namespace plaqos {

using namespace detail;

namespace {

const Communicator& ranks_of(const FermionField& x) { return x.lattice().state().comm; }

void require_same_sites(const FermionField& x, const FermionField& y) {
  require_same_kind(x.span(), y.span(), "the two fields");
  require_sites(y.span(), x.shape().sites, "the second field");
}

void require_same_shape(const FermionField& x, const FermionField& y) {
  require_alike(x.span(), y.span(), "the two fields");
  require_same_sites(x, y);
}

}  // namespace

std::vector<double> norm2(const FermionField& x) {
  return ranks_of(x).guard([&] { return detail::norm2(x.span()); });
}

std::vector<std::complex<double>> dot(const FermionField& x, const FermionField& y) {
  return ranks_of(x).guard([&] {
    require_same_shape(x, y);
    return detail::dot(x.span(), y.span());
  });
}

void axpby(std::complex<double> a, const FermionField& x, std::complex<double> b, FermionField& y) {
  ranks_of(x).guard([&] {
    require_same_shape(x, y);
    require_same_or_apart(x.span(), y.span());
    ranks_of(x).require_shared_later("the coefficients of axpby",
                                     {a.real(), a.imag(), b.real(), b.imag()});
    if (b == 0.0) return assign(y.span(), a, x.span());
    assign(y.span(), a, x.span(), b, y.span());
  });
}

std::vector<std::complex<double>> gram(const FermionField& x, const FermionField& y) {
  return ranks_of(x).guard([&] {
    require_same_sites(x, y);
    constexpr std::int64_t most_products = 1 << 28;
    require(std::int64_t{x.shape().sources} * y.shape().sources <= most_products,
            "a block product has at most ", most_products, " elements");
    return detail::gram(x.span(), y.span());
  });
}

void add_combinations(FermionField& y, const FermionField& x,
                      std::span<const std::complex<double>> a) {
  ranks_of(x).guard([&] {
    require_same_sites(x, y);
    require(!y.span().overlaps(x.span()), "the output of a block product cannot be its input");
    require(std::ssize(a) == std::int64_t{x.shape().sources} * y.shape().sources, "the matrix has ",
            a.size(), " numbers, but the fields have ", x.shape().sources, " and ",
            y.shape().sources, " sources");
    for (const std::complex<double> z : a) {
      ranks_of(x).require_shared_later("the matrix of a block product", {z.real(), z.imag()});
    }
    detail::add_combinations(y.span(), x.span(), a);
  });
}

void copy(FermionField& to, const FermionField& from) {
  ranks_of(from).guard([&] {
    require_alike(to.span(), from.span(), "the two fields");
    require_same_or_apart(to.span(), from.span());
    const Sites common = from.shape().sites == Sites::all ? to.shape().sites : from.shape().sites;
    if (to.shape().sites != Sites::all) require_sites(to.span(), common, "the target");
    assign(to.span().on(common), from.span().on(common));
  });
}

}  // namespace plaqos
