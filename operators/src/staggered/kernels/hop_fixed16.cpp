#include "hop.hpp"

namespace plaqos::detail {
template void staggered_hop<Precision::fixed16>(const StaggeredLinks&, const StaggeredHopCall&);
}
