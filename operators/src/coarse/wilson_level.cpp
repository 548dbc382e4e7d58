#include "coarse_kernels.hpp"

namespace plaqos::detail {

void WilsonLevel::hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
                      const FieldSpan& y) const {
  dirac_.hop({Fused::inverse_on_hop, Dagger::no, out, -a / 2, in, b, y});
}

void WilsonLevel::apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const {
  for (const Sites part : parities_in(in.sites)) {
    dirac_.apply_site_term({power, Dagger::no, out.on(part), 1, in.on(part)});
  }
}

// The whole hop can be taken apart, with no stencil for single directions. If s is the sign that
// alternates along mu, H - s H s is twice the two hops along mu, and these differ in spin.
void WilsonLevel::for_each_hop_term(const FieldSpan& in, const Work& work,
                                    const HopVisitor& visit) const {
  const auto whole_hop = [&](const FieldSpan& out, const FieldSpan& x) {
    for (const Sites p : {Sites::even, Sites::odd}) {
      dirac_.hop({Fused::nothing, Dagger::no, out.on(p), 1, x.on(opposite(p))});
    }
  };
  const auto& [term, hopped, alternated] = work;
  whole_hop(hopped, in);
  for (int mu = 0; mu < 4; ++mu) {
    alternate_slices(term, in, mu);
    whole_hop(alternated, term);
    for (const int hop : {2 * mu, 2 * mu + 1}) {
      extract_wilson_hop(term, hopped, alternated, hop);
      visit(hop, term);
    }
  }
}

}  // namespace plaqos::detail
