// With S_nu the pair of staples in direction nu, and nu, rho, sigma the directions other than mu:
//
//   T_nu  = S_nu U
//   B_nu  = c3 U + cL T_nu + c5 (T_rho + T_sigma) + c7 (S_rho T_sigma + S_sigma T_rho)
//   fat   = (c1 - 6 cL) U + sum over nu of S_nu B_nu
//
// The -6 cL cancels the paths in S_nu S_nu U that retrace themselves. Each step reads neighbours
// one site away, and the whole takes 192 matrix products a site where single paths take 288.

#include <plaqos/comm/detail/free_bytes.hpp>
#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/operators/staggered/detail/smearing_steps.hpp>

#include "column_loops.hpp"
#include "link_readers.hpp"

namespace plaqos::detail {
namespace {

template <class Real, class Links>
struct InnerStaples {
  Matrices<Real> t;
  MatricesAround<Real> middle;
  Links u;
  int first_mu;

  PLAQOS_INLINE void operator()(const Site& x, int part) const {
    const int mu = first_mu + part / 3;
    t.store(x, part, add_staples<Real>({}, u, x, mu, across(mu, part % 3), middle, mu));
  }
};

/// A thread makes the three B of one link, since each pair of sides serves two of them.
template <class Real, class Links>
struct MiddleStaples {
  Matrices<Real> b, middle;
  MatricesAround<Real> t;
  Links u;
  int first_mu;
  Real c3, c5, c7, lepage;

  PLAQOS_INLINE void operator()(const Site& x, int part) const {
    const int mu = first_mu + part, own = 3 * part;
    std::array<ColourMatrix<Real>, 3> sums{};
    PLAQOS_UNROLL
    for (int k = 0; k < 3; ++k) {
      const int nu = across(mu, k), i = (k + 1) % 3, j = (k + 2) % 3;
      const auto add = [&](const ColourMatrix<Real>& left, const Site& y,
                           const ColourMatrix<Real>& right) {
        sums[i] = multiply_add(left * t(y, own + j), right, sums[i]);
        sums[j] = multiply_add(left * t(y, own + i), right, sums[j]);
      };
      const Site below = x.step(nu, -1);
      add(u(x, nu), x.step(nu), adjoint(u(x.step(mu), nu)));
      add(adjoint(u(below, nu)), below, u(below.step(mu), nu));
    }
    ColourMatrix<Real> common = c3 * middle(x, mu);
    PLAQOS_UNROLL
    for (int k = 0; k < 3; ++k) {
      const ColourMatrix<Real> here = t(x, own + k);
      common += c5 * here;
      sums[k] = c7 * sums[k] + (lepage - c5) * here;
    }
    PLAQOS_UNROLL
    for (int k = 0; k < 3; ++k) b.store(x, own + k, sums[k] + common);
  }
};

template <class Real, class Links>
struct OuterStaples {
  Matrices<Real> fat, middle, t;
  MatricesAround<Real> b;
  Links u;
  int first_mu;
  Real c1, c3;
  Output output;

  PLAQOS_INLINE void operator()(const Site& x, int part) const {
    const int mu = first_mu + part;
    ColourMatrix<Real> sum = c1 * middle(x, mu);
    if (output == Output::add) sum += fat(x, mu);
    for (int k = 0; k < 3 && c3 != 0; ++k) sum += c3 * t(x, 3 * part + k);
    for (int k = 0; k < 3; ++k) sum = add_staples(sum, u, x, mu, across(mu, k), b, 3 * part + k);
    fat.store(x, mu, sum);
  }
};

template <class Real>
struct MendLepageTerm {
  Matrices<Real> fat, middle;
  MatricesAround<Real> u;
  Real lepage;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    int cut_paths = 0;
    for (int k = 0; k < 6; ++k) {
      const int nu = across(mu, k / 2);
      const Site side = x.step(nu, -(k % 2));
      if (norm2(u(side, nu)) == 0 || norm2(u(side.step(mu), nu)) == 0) ++cut_paths;
    }
    fat.store(x, mu, fat(x, mu) + cut_paths * lepage * middle(x, mu));
  }
};

template <class Real>
struct JoinThreeLinks {
  Matrices<Real> out;
  MatricesAround<Real> u;
  Real weight;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    out.store(x, mu, weight * (u(x, mu) * (u(x.step(mu), mu) * u(x.step(mu, 2), mu))));
  }
};

template <class Real>
struct ProjectLink {
  Matrices<Real> out, in;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    out.store(x, mu, cast<Real>(unitary_part(cast<double>(in(x, mu)))));
  }
};

StapleRoom room_for(const Lattice& lattice, int directions, Precision precision) {
  const auto layer = [&] {
    return MatrixField::unfilled(lattice, "staples", 3 * directions, precision);
  };
  return {layer(), layer()};
}

}  // namespace

bool StapleRoom::is_spare(const Lattice& lattice, Precision precision, int rooms) {
  const double matrices = 24.0 * rooms * static_cast<double>(lattice.local_volume());
  return has_gpu_shapes && 4 * matrices * 18 * real_bytes(precision) < free_bytes(lattice.state());
}

StapleRoom StapleRoom::make(const Lattice& lattice, Precision precision, int rooms) {
  return room_for(lattice, is_spare(lattice, precision, rooms) ? 4 : 1, precision);
}

StapleRoom StapleRoom::another() const {
  return room_for(t.lattice(), directions(), t.precision());
}

StapleLayers NestedStaples::nest(const StapleRoom& room) const {
  const Lattice& lattice = room.t.lattice();
  with_link_reader(sides, format, [&]<class Real, class Links>() {
    for_each_part_by_columns<3>(lattice, "plaqos::inner_staples", room.t.count(),
                                InnerStaples<Real, Links>{room.t, middle, sides, first_mu});
  });
  const MatrixHalo t_around(room.t, 1, Fetch::next_loop);
  with_link_reader(sides, format, [&]<class Real, class Links>() {
    const auto rounded = [](double weight) { return static_cast<Real>(weight); };
    for_each_part_by_columns<2>(
        lattice, "plaqos::middle_staples", room.directions(),
        MiddleStaples<Real, Links>{room.b, middle.field, t_around, sides, first_mu,
                                   rounded(weights.three_staple), rounded(weights.five_staple),
                                   rounded(weights.seven_staple), rounded(weights.lepage)});
  });
  return {t_around, MatrixHalo(room.b, 1, Fetch::next_loop)};
}

void NestedStaples::close(const MatrixField& fat, Output output, const StapleLayers& layers,
                          double three_staple) const {
  with_link_reader(sides, format, [&]<class Real, class Links>() {
    const auto c1 = static_cast<Real>(weights.one_link - 6 * weights.lepage);
    for_each_part_by_columns<3>(
        layers.b.field.lattice(), "plaqos::outer_staples", layers.b.field.count() / 3,
        OuterStaples<Real, Links>{fat, middle.field, layers.t.field, layers.b, sides, first_mu, c1,
                                  static_cast<Real>(three_staple), output});
  });
}

void fatten(const MatrixField& fat, const MatrixHalo& u, const PathWeights& weights,
            const StapleRoom& room, LinkFormat format) {
  for (int mu = 0; mu < 4; mu += room.directions()) {
    const NestedStaples staples{u, format, u, mu, weights};
    staples.close(fat, Output::replace, staples.nest(room));
  }
}

void lengthen(const MatrixField& long_links, const MatrixField& u, double weight) {
  with_real(u.precision(), [&]<class Real>() {
    for_each_link(u.lattice(), "plaqos::lengthen_links",
                  JoinThreeLinks<Real>{long_links, MatrixHalo(u, 2, Fetch::next_loop),
                                       static_cast<Real>(weight)});
  });
}

void mend_lepage_term(const MatrixField& fat, const MatrixHalo& sides, const MatrixField& middle,
                      double lepage) {
  with_real(fat.precision(), [&]<class Real>() {
    for_each_link<3, Versions::one>(
        fat.lattice(), "plaqos::mend_lepage_term",
        MendLepageTerm<Real>{fat, middle, sides, static_cast<Real>(lepage)});
  });
}

void project_to_unitary(const MatrixField& out, const MatrixField& in) {
  with_real(in.precision(), [&]<class Real>() {
    for_each_link<3, Versions::one>(in.lattice(), "plaqos::project_to_unitary",
                                    ProjectLink<Real>{out, in});
  });
}

}  // namespace plaqos::detail
