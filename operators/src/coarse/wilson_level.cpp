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

void WilsonLevel::hop_term(const FieldSpan& out, const FieldSpan& in, int hop,
                           const Coordinates& block) const {
  for (const Sites p : {Sites::even, Sites::odd}) {
    dirac_.hop_term(out.on(p), -0.5, in.on(opposite(p)), hop, block[direction_of(hop)]);
  }
}

}  // namespace plaqos::detail
