#pragma once

#include "gauge_header.hpp"

// The links of a file against the plaquette and link trace that its header states. Both calls are
// collective, and leave the links as they were.

namespace plaqos::detail {

/// Empty if they agree. Writers measure before or after folding `signs` in, and either will do.
std::string contradiction(const GaugeHeader& header, const MatrixField& links,
                          const LinkSigns& signs);

/// Two rows of -U complete to an SU(3) matrix that is neither U nor -U, so only plaquettes show
/// such signs: those that bear the header out, or if it states none, that raise the plaquette far
/// beyond chance. Throws if several bear it out.
LinkSigns signs_of_two_rows(const GaugeHeader& header, const MatrixField& links);

}  // namespace plaqos::detail
