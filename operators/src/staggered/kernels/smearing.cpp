// With S_nu the pair of staples in direction nu, and nu, rho, sigma the directions other than mu:
//
//   T_nu  = S_nu U
//   B_nu  = c3 U + cL T_nu + c5 (T_rho + T_sigma) + c7 (S_rho T_sigma + S_sigma T_rho)
//   fat   = (c1 - 6 cL) U + sum over nu of S_nu B_nu
//
// The -6 cL cancels the paths in S_nu S_nu U that retrace themselves. Each step reads neighbours
// one site away, and the whole takes 192 matrix products a site where single paths take 288.

#include <plaqos/core/detail/singular_values.hpp>
#include <plaqos/fields/detail/each_link.hpp>
#include <plaqos/gauge/detail/staples.hpp>
#include <plaqos/operators/staggered/detail/smearing_steps.hpp>

namespace plaqos::detail {
namespace {

template <class Real, class Links>
struct InnerStaples {
  HaloBox box;
  Matrices<Real> t, middle;
  Links u;
  int mu;

  PLAQOS_INLINE void operator()(int thread) const {
    const auto [x, k] = SitePart<3>::of(thread);
    if (x >= box.geometry.volume) return;
    const int site = box.site(x);
    const int nu = across(mu, k);
    t.store(k, site,
            add_staples({}, u, nu, middle, mu, site, box.steps(x, mu).up, box.steps(x, nu)));
  }
};

template <class Real, class Links>
struct MiddleStaples {
  HaloBox box;
  Matrices<Real> b, t, middle;
  Links u;
  int mu;
  Real c3, c5, c7, lepage;

  PLAQOS_INLINE void operator()(int thread) const {
    const auto [x, k] = SitePart<3>::of(thread);
    if (x >= box.geometry.volume) return;
    const int site = box.site(x);
    const int ahead = box.steps(x, mu).up;
    ColourMatrix<Real> sum{};
    for (int turn = 1; turn <= 2; ++turn) {
      const int rho = across(mu, (k + turn) % 3);
      sum = add_staples(sum, u, rho, t, (k + 3 - turn) % 3, site, ahead, box.steps(x, rho));
    }
    sum = c7 * sum + c3 * middle(mu, site);
    for (int j = 0; j < 3; ++j) sum = sum + (j == k ? lepage : c5) * t(j, site);
    b.store(k, site, sum);
  }
};

template <class Real, class Links>
struct OuterStaples {
  HaloBox box;
  Matrices<Real> fat, b, middle;
  Links u;
  int mu;
  Real c1;
  Output output;

  PLAQOS_INLINE void operator()(int x) const {
    const int site = box.site(x);
    const int ahead = box.steps(x, mu).up;
    ColourMatrix<Real> sum = c1 * middle(mu, site);
    if (output == Output::add) sum = sum + fat(mu, site);
    for (int k = 0; k < 3; ++k) {
      const int nu = across(mu, k);
      sum = add_staples(sum, u, nu, b, k, site, ahead, box.steps(x, nu));
    }
    fat.store(mu, site, sum);
  }
};

template <class Real>
struct MendLepageTerm {
  Matrices<Real> fat, u, middle;
  Real lepage;

  PLAQOS_INLINE void operator()(const HaloBox& box, int x, int mu) const {
    const int site = box.site(x);
    const int ahead = box.steps(x, mu).up;
    int cut_paths = 0;
    for (int k = 0; k < 6; ++k) {
      const int nu = across(mu, k / 2);
      const int side = site + k % 2 * box.steps(x, nu).down;
      if (norm2(u(nu, side)) == 0 || norm2(u(nu, side + ahead)) == 0) ++cut_paths;
    }
    fat.store(mu, site, fat(mu, site) + cut_paths * lepage * middle(mu, site));
  }
};

/// out_mu(x) = weight * U_mu(x) rest_mu(x + mu)
template <class Real>
struct PrependLink {
  Matrices<Real> out, u, rest;
  Real weight;

  PLAQOS_INLINE void operator()(const HaloBox& box, int x, int mu) const {
    const int site = box.site(x);
    out.store(mu, site, weight * (u(mu, site) * rest(mu, site + box.steps(x, mu).up)));
  }
};

template <class Real>
struct ProjectLink {
  Matrices<Real> out, in;

  PLAQOS_INLINE void operator()(const HaloBox& box, int x, int mu) const {
    const int site = box.site(x);
    out.store(mu, site, cast<Real>(unitary_part(cast<double>(in(mu, site)))));
  }
};

}  // namespace

void NestedStaples::nest(const MatrixField& layers) const {
  const Queue& queue = sides.lattice().queue();
  const HaloBox box = halo_box(sides);
  const MatrixField t = layers.slice(0, 3);
  const MatrixField b = layers.slice(3, 3);
  with_link_reader(sides, format, [&]<class Real, class Links>() {
    const auto real = [](double weight) { return static_cast<Real>(weight); };
    launch<128, 3>(queue, "plaqos::inner_staples", SitePart<3>::threads(box),
                   InnerStaples<Real, Links>{box, t, middle, sides, mu});
    t.refresh_halo();
    launch<128, 3>(queue, "plaqos::middle_staples", SitePart<3>::threads(box),
                   MiddleStaples<Real, Links>{box, b, t, middle, sides, mu,
                                              real(weights.three_staple), real(weights.five_staple),
                                              real(weights.seven_staple), real(weights.lepage)});
    b.refresh_halo();
  });
}

void NestedStaples::close(const MatrixField& fat, Output output, const MatrixField& layers) const {
  const HaloBox box = halo_box(sides);
  with_link_reader(sides, format, [&]<class Real, class Links>() {
    const auto c1 = static_cast<Real>(weights.one_link - 6 * weights.lepage);
    launch<128, 3>(
        sides.lattice().queue(), "plaqos::outer_staples", box.geometry.volume,
        OuterStaples<Real, Links>{box, fat, layers.slice(3, 3), middle, sides, mu, c1, output});
  });
}

Smearer::Smearer(const Lattice& lattice, Precision precision)
    : scratch_(lattice, "staples", 6, precision) {}

void Smearer::fatten(const MatrixField& fat, const MatrixField& u, const PathWeights& weights,
                     LinkFormat format) const {
  u.refresh_halo();
  for (int mu = 0; mu < 4; ++mu) {
    const NestedStaples staples{u, format, u, mu, weights};
    staples.nest(scratch_);
    staples.close(fat, Output::replace, scratch_);
  }
}

void Smearer::lengthen(const MatrixField& long_links, const MatrixField& u, double weight) const {
  const auto prepend = [&](const MatrixField& out, const MatrixField& rest, double factor) {
    rest.refresh_halo();
    with_real(u.precision(), [&]<class Real>() {
      for_each_link("plaqos::lengthen_links", u.lattice(),
                    PrependLink<Real>{out, u, rest, static_cast<Real>(factor)});
    });
  };
  const MatrixField two_links = scratch_.slice(0, 4);
  prepend(two_links, u, 1);
  prepend(long_links, two_links, weight);
}

void mend_lepage_term(const MatrixField& fat, const MatrixField& sides, const MatrixField& middle,
                      double lepage) {
  with_real(fat.precision(), [&]<class Real>() {
    for_each_link("plaqos::mend_lepage_term", fat.lattice(),
                  MendLepageTerm<Real>{fat, sides, middle, static_cast<Real>(lepage)});
  });
}

void project_to_unitary(const MatrixField& out, const MatrixField& in) {
  with_real(in.precision(), [&]<class Real>() {
    for_each_link("plaqos::project_to_unitary", in.lattice(), ProjectLink<Real>{out, in});
  });
}

}  // namespace plaqos::detail
