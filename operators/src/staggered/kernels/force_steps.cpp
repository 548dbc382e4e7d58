#include "staggered/force_steps.hpp"

#include <plaqos/core/detail/singular_values.hpp>
#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/fields/detail/each_link.hpp>
#include <plaqos/gauge/detail/staples.hpp>

namespace plaqos::detail {
namespace {

using Matrix = ColourMatrix<double>;

/// A long link is U(x) pair(x + mu), and a pair is U(x) U(x + mu).
template <class Real>
struct SplitLongLink {
  Matrices<Real> pairs, pairs_bar, long_bar, u;

  PLAQOS_INLINE void operator()(const HaloBox& box, int x, int mu) const {
    const int site = box.site(x);
    const HaloBox::Steps steps = box.steps(x, mu);
    const int behind = site + steps.down;
    pairs.store(mu, site, u(mu, site) * u(mu, site + steps.up));
    pairs_bar.store(mu, site, adjoint(u(mu, behind)) * long_bar(mu, behind));
  }
};

template <class Real>
struct AddLongLinkDerivative {
  Matrices<Real> u_bar, pairs, pairs_bar, long_bar, u;

  PLAQOS_INLINE void operator()(const HaloBox& box, int x, int mu) const {
    const int site = box.site(x);
    const HaloBox::Steps steps = box.steps(x, mu);
    const int ahead = site + steps.up;
    const int behind = site + steps.down;
    ColourMatrix<Real> sum = u_bar(mu, site);
    sum = multiply_add(long_bar(mu, site), adjoint(pairs(mu, ahead)), sum);
    sum = multiply_add(pairs_bar(mu, site), adjoint(u(mu, ahead)), sum);
    u_bar.store(mu, site, multiply_add(adjoint(u(mu, behind)), pairs_bar(mu, behind), sum));
  }
};

/// A staple in direction nu is the outer, the middle or the inner one of its path. In each case it
/// joins a layer nested around the links to one nested around the derivative, as Re tr(Y† S_nu Z).
template <class Real, class Links>
struct AddSideDerivative {
  HaloBox box;
  Matrices<Real> u_bar, forward, backward, fat_bar, whole_u;
  Links u;
  int mu;
  Real c7;

  struct Factor {
    const Matrices<Real>& field;
    int which;

    PLAQOS_INLINE ColourMatrix<Real> operator()(int site) const { return field(which, site); }
  };

  PLAQOS_INLINE void operator()(int thread) const {
    const auto [x, k] = SitePart<3>::of(thread);
    if (x >= box.geometry.volume) return;
    const int site = box.site(x);
    const int nu = across(mu, k);
    const int up = box.steps(x, nu).up;
    const HaloBox::Steps along = box.steps(x, mu);
    const int behind = site + along.down;

    ColourMatrix<Real> sum{};
    const auto add_both_sides = [&](const Factor& y, const Factor& z) {
      const ColourMatrix<Real> far_side = u(nu, site + along.up);
      sum = multiply_add(y(site) * far_side, adjoint(z(site + up)), sum);
      sum = multiply_add(z(site) * far_side, adjoint(y(site + up)), sum);
      const ColourMatrix<Real> near_side = u(nu, behind);
      sum = multiply_add(adjoint(y(behind)) * near_side, z(behind + up), sum);
      sum = multiply_add(adjoint(z(behind)) * near_side, y(behind + up), sum);
    };
    for (int turn = 1; turn <= 2; ++turn) {
      add_both_sides({backward, (k + turn) % 3}, {forward, (k + 3 - turn) % 3});
    }
    sum = c7 * sum;
    add_both_sides({fat_bar, mu}, {forward, 3 + k});
    add_both_sides({backward, 3 + k}, {whole_u, mu});
    u_bar.store(nu, site, u_bar(nu, site) + sum);
  }
};

/// The derivative with respect to V of V (V†V + delta)^(-1/2). Between the singular vectors it
/// scales each element of the anti-Hermitian part, and for delta > 0 of the Hermitian part too.
PLAQOS_INLINE Matrix through_projection(const SingularValues<double>& v, double delta,
                                        const Matrix& w_bar) {
  const Matrix c = v.left * w_bar * adjoint(v.right);
  std::array<double, 3> inverse_root{};
  PLAQOS_UNROLL
  for (int i = 0; i < 3; ++i) inverse_root[i] = 1 / std::sqrt(v.values[i] * v.values[i] + delta);
  Matrix scaled;
  PLAQOS_UNROLL
  for (int i = 0; i < 3; ++i) {
    PLAQOS_UNROLL
    for (int j = i; j < 3; ++j) {
      // With h(s) = s / sqrt(s² + delta): (h_i + h_j) / (s_i + s_j) and (h_i - h_j) / (s_i - s_j),
      // in forms that hold for equal and for zero singular values.
      const double total = v.values[i] + v.values[j];
      const double share = total > 0 ? v.values[i] / total : 0.5;
      const double turning = share * inverse_root[i] + (1 - share) * inverse_root[j];
      const double roots = inverse_root[i] * inverse_root[j];
      const double stretching = delta * roots * roots / turning;
      const Complex<double> antihermitian = turning / 2 * (c[i][j] - conj(c[j][i]));
      const Complex<double> hermitian = stretching / 2 * (c[i][j] + conj(c[j][i]));
      scaled[j][i] = conj(hermitian - antihermitian);
      scaled[i][j] = hermitian + antihermitian;
    }
  }
  return adjoint(v.left) * scaled * v.right;
}

template <class Real>
struct ReverseProjection {
  HaloBox box;
  Matrices<Real> v, w_bar, w, fat_bar;
  double filter, lepage;

  PLAQOS_INLINE std::array<double, 1> operator()(int /*segment*/, int thread) const {
    const auto [x, nu] = SitePart<4>::of(thread);
    if (x >= box.geometry.volume) return {0};
    const int site = box.site(x);
    const SingularValues<double> factors = singular_values(cast<double>(v(nu, site)));
    Matrix derivative = cast<double>(w_bar(nu, site));
    w_bar.store(nu, site, {});
    if (factors.values[0] == 0) return {0};  // a zero link stays zero, and passes nothing back
    const bool filtered = factors.values[2] * factors.values[2] < filter;
    if (filtered) derivative = derivative - lepage * cast<double>(retraced_derivative(x, nu));
    v.store(nu, site, cast<Real>(through_projection(factors, filtered ? filter : 0, derivative)));
    return {filtered ? 1.0 : 0.0};
  }

  /// The nested Lepage term includes paths that go out along W_nu and come straight back. They are
  /// constant on U(3), so only the filter, which steps off it, sees their derivative.
  PLAQOS_INLINE ColourMatrix<Real> retraced_derivative(int x, int nu) const {
    const int start = box.site(x);
    ColourMatrix<Real> sum{};
    for (int end = 0; end < 2; ++end) {
      const int site = start + end * box.steps(x, nu).up;
      ColourMatrix<Real> loops{};
      for (int k = 0; k < 3; ++k) {
        const int mu = across(nu, k);
        const HaloBox::Steps along = box.steps(x, mu);
        const int behind = site + along.down;
        // A path is cut if its other side is a zero link.
        if (norm2(w(nu, start + along.up)[0]) != 0) {
          loops = multiply_add(w(mu, site), adjoint(fat_bar(mu, site)), loops);
        }
        if (norm2(w(nu, start + along.down)[0]) != 0) {
          loops = multiply_add(adjoint(fat_bar(mu, behind)), w(mu, behind), loops);
        }
      }
      loops = loops + adjoint(loops);
      sum = sum + (end == 0 ? loops * w(nu, start) : w(nu, start) * loops);
    }
    return sum;
  }
};

template <class Real>
struct Force {
  Matrices<double> u;
  Matrices<Real> u_bar;

  PLAQOS_INLINE Matrix operator()(int mu, int site) const {
    return traceless_antihermitian(u(mu, site) * adjoint(cast<double>(u_bar(mu, site))));
  }
};

template <class Real>
struct ForceNormTerms {
  Force<Real> force;

  PLAQOS_INLINE std::array<double, 1> operator()(const HaloBox& box, int x, int mu) const {
    return {norm2(force(mu, box.site(x)))};
  }
};

template <class Real>
struct AddForce {
  Matrices<double> momenta;
  Force<Real> force;
  double weight;

  PLAQOS_INLINE void operator()(const HaloBox& box, int x, int mu) const {
    const int site = box.site(x);
    momenta.store(mu, site, momenta(mu, site) + weight * force(mu, site));
  }
};

}  // namespace

void add_long_link_derivative(const MatrixField& u_bar, const MatrixField& long_bar,
                              const MatrixField& u, const MatrixField& pairs,
                              const MatrixField& pairs_bar) {
  with_real(u.precision(), [&]<class Real>() {
    u.refresh_halo();
    long_bar.refresh_halo();
    for_each_link("plaqos::split_long_links", u.lattice(),
                  SplitLongLink<Real>{pairs, pairs_bar, long_bar, u});
    pairs.refresh_halo();
    pairs_bar.refresh_halo();
    for_each_link("plaqos::long_link_derivative", u.lattice(),
                  AddLongLinkDerivative<Real>{u_bar, pairs, pairs_bar, long_bar, u});
  });
}

void add_side_derivative(const MatrixField& u_bar, const NestedStaples& staples,
                         const MatrixField& forward, const MatrixField& backward) {
  const MatrixField& u = staples.sides;
  const HaloBox box = halo_box(u);
  with_link_reader(u, staples.format, [&]<class Real, class Links>() {
    launch<128, 2>(u.lattice().queue(), "plaqos::side_derivative", SitePart<3>::threads(box),
                   AddSideDerivative<Real, Links>{box, u_bar, forward, backward, staples.middle, u,
                                                  u, staples.mu,
                                                  static_cast<Real>(staples.weights.seven_staple)});
  });
}

std::int64_t reverse_projection(const MatrixField& v, const MatrixField& w_bar, double filter,
                                const LepageTerm& lepage) {
  const HaloBox box = halo_box(v);
  return with_real(v.precision(), [&]<class Real>() {
    const ReverseProjection<Real> kernel{box,          v, w_bar, lepage.w, lepage.fat_bar, filter,
                                         lepage.weight};
    return std::llround(reduce<Combine::sum, 1>(v.lattice().state(), "plaqos::reverse_projection",
                                                SitePart<4>::threads(box), kernel)[0]);
  });
}

double force_norm(const MatrixField& u, const MatrixField& u_bar) {
  return with_real(u_bar.precision(), [&]<class Real>() {
    return std::sqrt(reduce_links<Combine::sum, 1>("plaqos::force_norm", u.lattice(),
                                                   ForceNormTerms<Real>{{u, u_bar}})[0]);
  });
}

void add_force(const MatrixField& momenta, double weight, const MatrixField& u,
               const MatrixField& u_bar) {
  with_real(u_bar.precision(), [&]<class Real>() {
    for_each_link("plaqos::add_force", u.lattice(), AddForce<Real>{momenta, {u, u_bar}, weight});
  });
}

}  // namespace plaqos::detail
