#include "staggered/force_steps.hpp"

#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/fields/site_sums.hpp>

#include "column_loops.hpp"
#include "link_readers.hpp"

namespace plaqos::detail {
namespace {

using Matrix = ColourMatrix<double>;

/// A link is the first, the middle or the last of a long one.
template <class Real>
struct AddLongLinkDerivative {
  Matrices<Real> u_bar;
  MatricesAround<Real> long_bar, u;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    const auto link = [&](int steps) { return adjoint(u(x.step(mu, steps), mu)); };
    const auto bar = [&](int steps) { return long_bar(x.step(mu, steps), mu); };
    const ColourMatrix<Real> before_next = multiply_add(link(-1), bar(-1), bar(0) * link(2));
    const ColourMatrix<Real> sum = multiply_add(before_next, link(1), u_bar(x, mu));
    u_bar.store(x, mu, multiply_add(link(-1), link(-2) * bar(-2), sum));
  }
};

/// A staple in direction nu is the outer, the middle or the inner one of its path. In each case it
/// joins a layer nested around the links to one nested around the derivative, as Re tr(Y† S_nu Z).
template <class Real, class Links>
struct AddSideDerivative {
  Matrices<Real> u_bar;
  MatricesAround<Real> forward_t, forward_b, backward_t, backward_b, fat_bar, whole_u;
  Links u;
  int mu;
  int own;  ///< the first matrix of mu in each layer
  Real c7;

  struct Factor {
    const MatricesAround<Real>& field;
    int which;

    PLAQOS_INLINE ColourMatrix<Real> operator()(const Site& x) const { return field(x, which); }
  };

  PLAQOS_INLINE void operator()(const Site& x, int k) const {
    const int nu = across(mu, k);
    const Site above = x.step(nu);
    const Site ahead = x.step(mu);
    const Site behind = x.step(mu, -1);
    const Site above_behind = behind.step(nu);

    ColourMatrix<Real> sum{};
    const auto add_both_sides = [&](const Factor& y, const Factor& z) {
      const ColourMatrix<Real> far_side = u(ahead, nu);
      sum = multiply_add(y(x) * far_side, adjoint(z(above)), sum);
      sum = multiply_add(z(x) * far_side, adjoint(y(above)), sum);
      const ColourMatrix<Real> near_side = u(behind, nu);
      sum = multiply_add(adjoint(y(behind)) * near_side, z(above_behind), sum);
      sum = multiply_add(adjoint(z(behind)) * near_side, y(above_behind), sum);
    };
    for (int turn = 1; turn <= 2; ++turn) {
      add_both_sides({backward_t, own + (k + turn) % 3}, {forward_t, own + (k + 3 - turn) % 3});
    }
    sum = c7 * sum;
    add_both_sides({fat_bar, mu}, {forward_b, own + k});
    add_both_sides({backward_b, own + k}, {whole_u, mu});
    u_bar.store(x, nu, u_bar(x, nu) + sum);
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
  Matrices<Real> v, w_bar;
  MatricesAround<Real> w, fat_bar;
  double filter, lepage;

  PLAQOS_INLINE double operator()(const Site& x, int nu) const {
    const SingularValues<double> factors = singular_values(cast<double>(v(x, nu)));
    Matrix derivative = cast<double>(w_bar(x, nu));
    w_bar.store(x, nu, {});
    if (factors.values[0] == 0) return 0;  // a zero link stays zero, and passes nothing back
    const bool filtered = factors.values[2] * factors.values[2] < filter;
    if (filtered) derivative = derivative - lepage * cast<double>(retraced_derivative(x, nu));
    v.store(x, nu, cast<Real>(through_projection(factors, filtered ? filter : 0, derivative)));
    return filtered ? 1 : 0;
  }

  /// The nested Lepage term includes paths that go out along W_nu and come straight back. They are
  /// constant on U(3), so only the filter, which steps off it, sees their derivative.
  PLAQOS_INLINE ColourMatrix<Real> retraced_derivative(const Site& x, int nu) const {
    ColourMatrix<Real> sum{};
    for (int end = 0; end < 2; ++end) {
      const Site y = x.step(nu, end);
      ColourMatrix<Real> loops{};
      for (int k = 0; k < 6; ++k) {
        const int mu = across(nu, k / 2);
        const bool backward = k % 2 == 1;
        // A path is cut if its other side is a zero link.
        if (norm2(w(x.step(mu, backward ? -1 : 1), nu)[0]) == 0) continue;
        const Site start = y.step(mu, backward ? -1 : 0);
        loops = backward ? multiply_add(adjoint(fat_bar(start, mu)), w(start, mu), loops)
                         : multiply_add(w(start, mu), adjoint(fat_bar(start, mu)), loops);
      }
      loops += adjoint(loops);
      sum += end == 0 ? loops * w(x, nu) : w(x, nu) * loops;
    }
    return sum;
  }
};

template <class Real>
struct Force {
  Matrices<double> u;
  Matrices<Real> u_bar;

  PLAQOS_INLINE Matrix operator()(const Site& x, int mu) const {
    return traceless_antihermitian(u(x, mu) * adjoint(cast<double>(u_bar(x, mu))));
  }
};

template <class Real>
struct ForceNormTerms {
  Force<Real> force;

  PLAQOS_INLINE double operator()(const Site& x, int mu) const { return norm2(force(x, mu)); }
};

template <class Real>
struct AddForce {
  Matrices<double> momenta;
  Force<Real> force;
  double weight;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    momenta.store(x, mu, momenta(x, mu) + weight * force(x, mu));
  }
};

}  // namespace

void add_long_link_derivative(const MatrixField& u_bar, const MatrixField& long_bar,
                              const MatrixField& u) {
  with_real(u_bar.precision(), [&]<class Real>() {
    for_each_link(long_bar.lattice(), "plaqos::long_link_derivative",
                  AddLongLinkDerivative<Real>{u_bar, MatrixHalo(long_bar, 2, Fetch::next_loop),
                                              MatrixHalo(u, 2)});
  });
}

void add_side_derivative(const MatrixField& u_bar, const NestedStaples& staples,
                         const StapleLayers& forward, const StapleLayers& backward) {
  const MatrixHalo& u = staples.sides;
  with_link_reader(u, staples.format, [&]<class Real, class Links>() {
    // One direction at a time, since each adds to the links of all the others.
    for (int own = 0; own < forward.t.field.count(); own += 3) {
      for_each_part_by_columns<2>(
          u_bar.lattice(), "plaqos::side_derivative", 3,
          AddSideDerivative<Real, Links>{u_bar, forward.t, forward.b, backward.t, backward.b,
                                         staples.middle, u, u, staples.first_mu + own / 3, own,
                                         static_cast<Real>(staples.weights.seven_staple)});
    }
  });
}

std::int64_t reverse_projection(const MatrixField& v, const MatrixField& w_bar, double filter,
                                const LepageTerm& lepage) {
  return with_real(v.precision(), [&]<class Real>() {
    const ReverseProjection<Real> kernel{v, w_bar, lepage.w, lepage.fat_bar, filter, lepage.weight};
    return std::llround(sum_links(v.lattice(), "plaqos::reverse_projection", kernel));
  });
}

double force_norm(const MatrixField& u, const MatrixField& u_bar) {
  return with_real(u_bar.precision(), [&]<class Real>() {
    return std::sqrt(
        sum_links(u.lattice(), "plaqos::force_norm", ForceNormTerms<Real>{{u, u_bar}}));
  });
}

void add_force(const MatrixField& momenta, double weight, const MatrixField& u,
               const MatrixField& u_bar) {
  with_real(u_bar.precision(), [&]<class Real>() {
    for_each_link(u.lattice(), "plaqos::add_force", AddForce<Real>{momenta, {u, u_bar}, weight});
  });
}

}  // namespace plaqos::detail
