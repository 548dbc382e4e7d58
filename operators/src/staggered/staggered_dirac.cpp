#include <cmath>
#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "hop_instances.hpp"

namespace plaqos::detail {
namespace {

/// A = 4m² - D², which is M†M and does not mix parities.
///
/// On one parity p it is the Schur form: A x_p = (M† b)_p, and then x_q = (b_q - D x_p) / 2m.
/// On all sites it gives A y = b and x = M† y, for twice the work but with no division by m.
class StaggeredNormalForm final : public ReducedSystem, Root {
 public:
  StaggeredNormalForm(const StaggeredDirac& dirac, Sites sites)
      : dirac_(dirac), sites_(sites), two_m_(2 * dirac.mass()) {}

  Sites sites() const override { return sites_; }
  bool is_positive() const override { return true; }
  double residual_ratio() const override { return sites_ == Sites::all ? 1 : 1 / std::abs(two_m_); }

  double lower_bound() const override { return two_m_ * two_m_; }
  const Root* root() const override { return this; }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    apply_shifted(out, in, dagger, 0);
  }

  void apply_shifted(const FieldSpan& out, const FieldSpan& in, Dagger /*dagger*/,
                     double shift) const override {
    dirac_.hop(out, -1, apply_root(in), two_m_ * two_m_ + shift, in);
  }

  bool apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                     const SumsByWarp& sums) const override {
    if (!sums.fit_a_hop() || sums.p.data != in.data) {
      return ReducedSystem::apply_and_sum(out, in, dagger, shift, sums);
    }
    dirac_.links()->hop({out, -1, apply_root(in), two_m_ * two_m_ + shift, in, &sums});
    return true;
  }

  void reserve(const FieldSpan& model) const override {
    scratch_.like(model);
    dirac_.reserve(model);
  }

  void make_right_side(const FieldSpan& c, const FieldSpan& b) const override {
    if (sites_ == Sites::all) return assign(c, b);
    dirac_.hop(c, -1, b, two_m_, b);
  }

  void make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) const override {
    if (sites_ == Sites::all) return dirac_.apply(x, y, Dagger::yes);
    assign(x.on(sites_), y);
    dirac_.hop(x.on(opposite(sites_)), -1 / two_m_, y, 1 / two_m_, b);
  }

 private:
  FieldSpan apply_root(const FieldSpan& in) const override {
    const FieldSpan hopped = scratch_.like(in.with(opposite(sites_)));
    dirac_.hop(hopped, 1, in, 0, hopped);
    return hopped;
  }

  void apply_root_adjoint(const FieldSpan& out, const FieldSpan& in) const override {
    dirac_.hop(out, -1, in, 0, out);
  }

  const StaggeredDirac& dirac_;
  Sites sites_;
  double two_m_;
  ScratchField scratch_;
};

}  // namespace

void StaggeredLinks::hop(const StaggeredHopCall& call) const {
  with_precision(call.in.precision, [&]<Precision P>() { staggered_hop<P>(*this, call); });
}

StaggeredDirac::StaggeredDirac(std::shared_ptr<const StaggeredLinks> links, double mass)
    : links_(std::move(links)), mass_(mass) {
  links_->one_link.lattice().state().comm.require_shared("the mass", {mass});
}

void StaggeredDirac::hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
                         const FieldSpan& y) const {
  for_each_batch(out.sources, [&](int first, int count) {
    for (const Sites p : parities_in(out.sites)) {
      links_->hop({out.slice(first, count).on(p), a, in.slice(first, count).on(opposite(p)), b,
                   y.slice(first, count).on(p)});
    }
  });
}

void StaggeredDirac::apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const {
  hop(out, dagger == Dagger::yes ? -1 : 1, in, 2 * mass_, in);
}

void StaggeredDirac::reserve(const FieldSpan& model) const {
  links_->one_link.reserve(model.precision);
  if (links_->three_link) links_->three_link->reserve(model.precision);
  model.lattice->workspace<GhostZone>(links_->three_link ? 3 : 1)
      .reserve(std::min(model.sources, batch_sources) * vector_bytes(model.precision));
}

std::unique_ptr<ReducedSystem> StaggeredDirac::schur_form(Sites parity) const {
  return std::make_unique<StaggeredNormalForm>(*this, parity);
}

std::unique_ptr<ReducedSystem> StaggeredDirac::reduced_system(Sites parity) const {
  // Dividing by a smaller mass would magnify rounding errors past 1e-12.
  constexpr double lightest_for_schur = 2e-4;
  return schur_form(std::abs(mass_) >= lightest_for_schur ? parity : Sites::all);
}

}  // namespace plaqos::detail
