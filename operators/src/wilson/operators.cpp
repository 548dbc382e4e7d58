#include <plaqos/core/detail/geometry.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

namespace plaqos {

using namespace detail;

namespace {

const WilsonDirac& wilson(const Wilson& dirac) { return as<WilsonDirac>(dirac.implementation()); }

template <class T>
std::shared_ptr<const Dirac> with_option(const Wilson& dirac, T WilsonOptions::*option, T value) {
  WilsonOptions options = dirac.options();
  options.*option = value;
  return std::make_shared<WilsonDirac>(wilson(dirac), options);
}

/// Calls `action(out, in)` with each batch of sources and each parity of `out`.
template <class Action>
void for_each_part(const FieldSpan& out, const FieldSpan& in, const Action& action) {
  for_each_batch(in.sources, [&](int first, int count) {
    for (const Sites parity : {Sites::even, Sites::odd}) {
      if (out.sites == opposite(parity)) continue;
      action(out.slice(first, count).on(parity), in.slice(first, count));
    }
  });
}

void apply_power(const WilsonDirac& dirac, Power power, const FieldSpan& out, const FieldSpan& in,
                 Dagger dagger) {
  require_operands(dirac, out, in);
  require_sites(out, in.sites, "the output of the site term");
  for_each_part(out, in, [&](const FieldSpan& to, const FieldSpan& from) {
    dirac.apply_site_term({power, dagger, to, 1, from.on(to.sites)});
  });
}

}  // namespace

Wilson::Wilson(const GaugeField& gauge, const WilsonOptions& options)
    : DiracOperator(std::make_shared<WilsonDirac>(gauge, options)) {}

const WilsonOptions& Wilson::options() const { return wilson(*this).options(); }

Wilson Wilson::with_kappa(double kappa) const {
  return Wilson(with_option(*this, &WilsonOptions::kappa, kappa));
}

Wilson Wilson::with_mu(double mu) const {
  return Wilson(with_option(*this, &WilsonOptions::mu, mu));
}

Wilson Wilson::with_epsilon(std::optional<double> epsilon) const {
  return Wilson(with_option(*this, &WilsonOptions::epsilon, epsilon));
}

void Wilson::hop(FermionField& out, const FermionField& in, Dagger dagger) const {
  require_operands(implementation(), out.span(), in.span());
  require_sites(out.span(), opposite(in.shape().sites), "the output of this hop");
  for_each_part(out.span(), in.span(), [&](const FieldSpan& to, const FieldSpan& from) {
    wilson(*this).hop({Fused::nothing, dagger, to, 1, from.on(opposite(to.sites))});
  });
}

void Wilson::apply_site_term(FermionField& out, const FermionField& in, Dagger dagger) const {
  apply_power(wilson(*this), Power::term, out.span(), in.span(), dagger);
}

void Wilson::apply_site_inverse(FermionField& out, const FermionField& in, Dagger dagger) const {
  apply_power(wilson(*this), Power::inverse, out.span(), in.span(), dagger);
}

double Wilson::site_trace_log(Sites sites) const {
  const SiteTerm& term = wilson(*this).site_term();
  return sites == Sites::all ? term.trace_log(0) + term.trace_log(1)
                             : term.trace_log(parity_of(sites));
}

}  // namespace plaqos
