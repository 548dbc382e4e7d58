#pragma once

// The public interface, and the toolkit for kernels of one's own. This includes Kokkos.

#include <plaqos/core/spin.hpp>
#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/fields/fermion_halo.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/halo.hpp>
#include <plaqos/fields/kokkos_accessors.hpp>
#include <plaqos/fields/random_numbers.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>
#include <plaqos/gauge/field_strength.hpp>
#include <plaqos/gauge/path.hpp>
#include <plaqos/gauge/shifts.hpp>
#include <plaqos/gauge/staples.hpp>
#include <plaqos/plaqos.hpp>
