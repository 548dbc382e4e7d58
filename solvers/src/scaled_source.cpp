#include "scaled_source.hpp"

#include <cmath>

namespace plaqos::detail {

ScaledSource::ScaledSource(const LatticeState& lattice, const FieldSpan& source,
                           std::span<const double> largest, Sites sites)
    : b_(lattice, "scaled source", source.with(sites).with(Precision::float64)),
      scale_(source.sources),
      unscale_(source.sources) {
  for (int s = 0; s < source.sources; ++s) {
    const int exponent = largest[s] > 0 ? std::clamp(std::ilogb(largest[s]), -1022, 1022) : 0;
    scale_[s] = largest[s] > 0 ? std::ldexp(1.0, -exponent) : 0;
    unscale_[s] = std::ldexp(1.0, exponent);
  }
  assign(b_.span.on(source.sites), scale_, source);
  norms_ = norm2(b_.span);
  for (double& norm : norms_) norm = std::sqrt(norm);
}

}  // namespace plaqos::detail
