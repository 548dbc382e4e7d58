#include <cmath>
#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "end_links.hpp"
#include "kernel_instances.hpp"

namespace plaqos::detail {
namespace {

/// With x_q = A_q⁻¹ (b_q + H x_p / 2) put in, M x = b becomes
///
///   (A_p - H A_q⁻¹ H / 4) x_p = b_p + H A_q⁻¹ b_q / 2.
///
/// That is the asymmetric form; the symmetric one is A_p⁻¹ times it.
class WilsonSchurForm final : public ReducedSystem {
 public:
  WilsonSchurForm(const WilsonDirac& dirac, Sites parity)
      : dirac_(dirac),
        p_(parity),
        q_(opposite(parity)),
        symmetric_(dirac.options().schur_form == SchurForm::symmetric) {}

  Sites sites() const override { return p_; }

  bool has_one_sided_spectrum() const override { return !dirac_.site_term().is_twisted(); }
  double residual_ratio() const override {
    const SiteTerm& term = dirac_.site_term();
    return symmetric_ ? std::hypot(term.diagonal, term.mu, term.epsilon) : 1;
  }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    hop_twice(out, in, dagger, nullptr);
  }

  bool apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                     const SumsByWarp& sums) const override {
    if (shift != 0 || !sums.fit_a_hop() || dirac_.kind() != FermionKind::wilson ||
        !wilson_hop_can_sum(in.precision, reals_of(dirac_.links().format()))) {
      return ReducedSystem::apply_and_sum(out, in, dagger, shift, sums);
    }
    hop_twice(out, in, dagger, &sums);
    return true;
  }

  void reserve(const FieldSpan& model) const override {
    scratch_.like(model);
    dirac_.reserve(model);
  }

  void make_right_side(const FieldSpan& c, const FieldSpan& b) const override {
    const FieldSpan divided = scratch_.like(c.with(q_));
    dirac_.apply_site_term({Power::inverse, Dagger::no, divided, 1, b.on(q_)});
    dirac_.hop({symmetric_ ? Fused::inverse_on_sum : Fused::nothing, Dagger::no, c, 0.5, divided, 1,
                b.on(p_)});
  }

  void make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) const override {
    assign(x.on(p_), y);
    dirac_.hop({Fused::inverse_on_sum, Dagger::no, x.on(q_), 0.5, y, 1, b.on(q_)});
  }

 private:
  void hop_twice(const FieldSpan& out, const FieldSpan& in, Dagger dagger,
                 const SumsByWarp* sums) const {
    const FieldSpan hopped = scratch_.like(in.with(q_));
    // The adjoint of the symmetric form starts with an inverse. Inside the hop, that would be
    // computed eight times for each site.
    const bool inverse_first = symmetric_ && dagger == Dagger::yes;
    if (inverse_first) dirac_.apply_site_term({Power::inverse, dagger, out, 1, in});
    dirac_.hop({Fused::inverse_on_hop, dagger, hopped, 1, inverse_first ? out : in});
    const Fused last = !symmetric_     ? Fused::term_on_added
                       : inverse_first ? Fused::nothing
                                       : Fused::inverse_on_hop;
    dirac_.hop({last, dagger, out, -0.25, hopped, 1, in, sums});
  }

  const WilsonDirac& dirac_;
  Sites p_, q_;
  bool symmetric_;
  ScratchField scratch_;
};

WilsonOptions checked(const Communicator& comm, WilsonOptions options) {
  // Within these limits the squares of the site term stay in the range of single precision.
  constexpr double largest = 1e6;
  const OpenQcdBoundary ends = options.openqcd.value_or(OpenQcdBoundary{});
  comm.require_shared("kappa", {options.kappa});
  require(options.kappa >= 1 / largest && options.kappa <= largest,
          "kappa must lie between 1e-6 and 1e6, not ", options.kappa);
  for (const auto& [name, value] : {std::pair{"csw", options.csw},
                                    {"mu", options.mu},
                                    {"epsilon", options.epsilon.value_or(0)},
                                    {"c_F", ends.cf_first},
                                    {"c_F", ends.cf_last}}) {
    comm.require_shared(name, {value});
    require(std::abs(value) <= largest, name, " must lie between -1e6 and 1e6, not ", value);
  }
  comm.require_shared("the options of a Wilson operator",
                      {options.epsilon.has_value(), options.link_format, options.clover_inverse,
                       options.schur_form, options.openqcd.has_value()});
  if (options.clover_inverse == CloverInverse::automatic) {
    options.clover_inverse = tuning().clover_inverse;
  }
  return options;
}

std::shared_ptr<const HopLinks> make_links(const GaugeField& gauge, const WilsonOptions& options) {
  using enum LinkFormat;
  return std::make_shared<HopLinks>(
      options.openqcd ? without_end_links(gauge.links()) : gauge.links(),
      HopLinkOptions{"gauge links",
                     1,
                     SitePhases::none,
                     options.boundary,
                     options.link_format,
                     {reals8, reals12, reals18}});
}

}  // namespace

WilsonDirac::WilsonDirac(const GaugeField& gauge, const WilsonOptions& options)
    : options_(checked(gauge.lattice().state().comm, options)),
      links_(make_links(gauge, options_)),
      links_trait_(links_trait("links", gauge.links())),
      site_term_(gauge.lattice(),
                 options_.csw != 0 || options_.openqcd
                     ? make_clover_field(gauge.links(), options_.csw)
                     : nullptr,
                 options_) {
  options_.link_format = links_->format();
}

WilsonDirac::WilsonDirac(const WilsonDirac& other, const WilsonOptions& options)
    : options_(checked(other.lattice().state().comm, options)),
      links_(other.links_),
      links_trait_(other.links_trait_),
      site_term_(other.lattice(), other.site_term_.clover, options_) {}

WilsonDirac::WilsonDirac(const WilsonDirac& other, std::shared_ptr<const HopLinks> links,
                         std::shared_ptr<const RecordField> clover)
    : options_(other.options_),
      links_(std::move(links)),
      links_trait_(other.links_trait_),
      site_term_(links_->lattice(), std::move(clover), options_) {}

Origin WilsonDirac::origin() const {
  Origin::Trait ends{"openQCD_boundary", {}};
  if (options_.openqcd) ends.numbers = {options_.openqcd->cf_first, options_.openqcd->cf_last};
  return {options_.epsilon ? "Wilson doublet" : "Wilson",
          {links_trait_, {"csw", {options_.csw}}, boundary_trait(options_.boundary), ends}};
}

void WilsonDirac::apply_site_term(const SiteTermCall& call) const {
  with_precision(call.in.precision, [&]<Precision P>() { wilson_site_term<P>(site_term_, call); });
}

void WilsonDirac::hop(const WilsonHopCall& call) const {
  for_each_batch(call.in.sources, [&](int first, int count) {
    WilsonHopCall batch = call;
    for (FieldSpan* span : {&batch.out, &batch.in, &batch.y}) *span = span->slice(first, count);
    with_precision(call.in.precision, [&]<Precision P>() { wilson_hop<P>(*this, batch); });
  });
}

void WilsonDirac::apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const {
  for (const Sites p : {Sites::even, Sites::odd}) {
    hop({Fused::term_on_added, dagger, out.on(p), -0.5, in.on(opposite(p)), 1, in.on(p)});
  }
}

void WilsonDirac::reserve(const FieldSpan& model) const {
  links_->reserve(model.precision);
  site_term_.reserve(model.precision);
  const int projected_vectors = std::min(model.sources, batch_sources) * model.components() / 2;
  model.lattice->workspace<GhostZone>(1).reserve(projected_vectors * vector_bytes(model.precision));
}

std::unique_ptr<ReducedSystem> WilsonDirac::schur_form(Sites parity) const {
  return std::make_unique<WilsonSchurForm>(*this, parity);
}

}  // namespace plaqos::detail
