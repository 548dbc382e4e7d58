#include "hop.hpp"

namespace plaqos::detail {
template void staggered_hop<Precision::float32>(const StaggeredLinks&, const StaggeredHopCall&);
}
