#pragma once

#include <plaqos/fields/gauge_field.hpp>

namespace plaqos {

/// The one-link and three-link terms of an improved staggered operator, with their weights but
/// without staggered or boundary phases. `long_links` joins x to x + 3 mu.
struct ImprovedLinks {
  GaugeField fat_links;
  GaugeField long_links;
};

/// Both levels of HISQ smearing, with the projection to U(3) between them. Here and below,
/// a path along a zero link, as across an open boundary, is left out.
ImprovedLinks hisq_links(const GaugeField& gauge, double naik_epsilon = 0);

/// Asqtad smearing of unitary or zero links, with tadpole factor u0.
ImprovedLinks asqtad_links(const GaugeField& gauge, double tadpole = 1);

}  // namespace plaqos
