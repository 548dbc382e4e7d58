#include <plaqos/comm/detail/lattice_state.hpp>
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

void apply_power(const WilsonDirac& dirac, Power power, FermionField& out, const FermionField& in,
                 Dagger dagger) {
  checked_call(dirac, out, in, dagger, [&](const FieldSpan& to, const FieldSpan& from) {
    require_sites(to, from.sites, "the output of the site term");
    for (const Sites p : parities_in(to.sites)) {
      dirac.apply_site_term({power, dagger, to.on(p), 1, from.on(p)});
    }
  });
}

}  // namespace

Wilson::Wilson(const GaugeField& gauge, const WilsonOptions& options)
    : DiracOperator(gauge.lattice().state().comm.guard(
          [&] { return std::make_shared<WilsonDirac>(gauge, options); })) {}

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
  checked_call(implementation(), out, in, dagger, [&](const FieldSpan& to, const FieldSpan& from) {
    require_sites(to, opposite(from.sites), "the output of this hop");
    for (const Sites p : parities_in(to.sites)) {
      wilson(*this).hop({Fused::nothing, dagger, to.on(p), 1, from.on(opposite(p))});
    }
  });
}

void Wilson::apply_site_term(FermionField& out, const FermionField& in, Dagger dagger) const {
  apply_power(wilson(*this), Power::term, out, in, dagger);
}

void Wilson::apply_site_inverse(FermionField& out, const FermionField& in, Dagger dagger) const {
  apply_power(wilson(*this), Power::inverse, out, in, dagger);
}

double Wilson::site_trace_log(Sites sites) const {
  lattice().state().comm.require_shared("the sites of the trace", {sites});
  const SiteTerm& term = wilson(*this).site_term();
  return sites == Sites::all ? term.trace_log(0) + term.trace_log(1)
                             : term.trace_log(parity_of(sites));
}

}  // namespace plaqos
