#include "hop_launch.hpp"
#include "site_term.hpp"

namespace plaqos::detail {
template void wilson_hop<Precision::float32>(const WilsonDirac&, const WilsonHopCall&);
template void wilson_site_term<Precision::float32>(const SiteTerm&, const SiteTermCall&);
}  // namespace plaqos::detail
