#include "coarse_kernels.hpp"

namespace plaqos::detail {

void WilsonLevel::hop(const LevelSpan& out, double a, const LevelSpan& in, double b,
                      const LevelSpan& y) const {
  dirac_.hop({Fused::inverse_on_hop, Dagger::no, out.as_wilson_field(), -a / 2,
              in.as_wilson_field(), b, y.as_wilson_field()});
}

void WilsonLevel::apply_site_term(Power power, const LevelSpan& out, const LevelSpan& in) const {
  for (int part = in.first_part; part < in.first_part + in.parts; ++part) {
    dirac_.apply_site_term(
        {power, Dagger::no, out.on(part).as_wilson_field(), 1, in.on(part).as_wilson_field()});
  }
}

// The whole hop can be taken apart, with no stencil for single directions. If s is the sign that
// alternates along mu, H - s H s is twice the two hops along mu, and these differ in spin.
void WilsonLevel::for_each_hop_term(const LevelSpan& in, const Work& work,
                                    const HopVisitor& visit) const {
  const auto whole_hop = [&](const FieldSpan& out, const FieldSpan& x) {
    for (const Sites p : {Sites::even, Sites::odd}) {
      dirac_.hop({Fused::nothing, Dagger::no, out.on(p), 1, x.on(opposite(p))});
    }
  };
  const FieldSpan term = work[0].as_wilson_field();
  const FieldSpan hopped = work[1].as_wilson_field();
  const FieldSpan alternated = work[2].as_wilson_field();
  whole_hop(hopped, in.as_wilson_field());
  for (int mu = 0; mu < 4; ++mu) {
    alternate_slices(term, in.as_wilson_field(), mu);
    whole_hop(alternated, term);
    for (const int hop : {2 * mu, 2 * mu + 1}) {
      extract_wilson_hop(term, hopped, alternated, hop);
      visit(hop, work[0]);
    }
  }
}

}  // namespace plaqos::detail
