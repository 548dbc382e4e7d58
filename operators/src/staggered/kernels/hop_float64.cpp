#include "hop.hpp"

namespace plaqos::detail {
template void staggered_hop<Precision::float64>(const StaggeredLinks&, const StaggeredHopCall&);
}
