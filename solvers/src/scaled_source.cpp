#include "scaled_source.hpp"

#include <cmath>

namespace plaqos::detail {

ScaledSource::ScaledSource(const LatticeState& lattice, const FieldSpan& source,
                           std::span<const double> largest, Sites sites)
    : b_(lattice, "scaled source", {source.components, source.sources, sites, Precision::float64}) {
  for (int s = 0; s < source.sources; ++s) {
    const int exponent = largest[s] > 0 ? std::clamp(std::ilogb(largest[s]), -1022, 1022) : 0;
    scale_[s] = largest[s] > 0 ? std::ldexp(1.0, -exponent) : 0;
    unscale_[s] = std::ldexp(1.0, exponent);
  }
  assign(b_.span.on(source.sites), scale_, source);
  norms_ = norm2(b_.span);
  for (double& norm : norms_) norm = std::sqrt(norm);
}

PerSource<double> ScaledSource::make_residual(const FieldSpan& product) const {
  assign(product, coefficients(1), b_.span, coefficients(-1), product);
  PerSource<double> sizes = norm2(product);
  for (int s = 0; s < product.sources; ++s) {
    if (norms_[s] > 0) sizes[s] = std::sqrt(sizes[s]) / norms_[s];
    if (std::isnan(sizes[s])) sizes[s] = HUGE_VAL;
  }
  return sizes;
}

}  // namespace plaqos::detail
