#pragma once

// The public interface, but for kernels.hpp and the headers named kokkos_*.hpp. It includes no
// kernel, and not Kokkos itself.

#include <plaqos/comm/lattice.hpp>
#include <plaqos/comm/machine.hpp>
#include <plaqos/comm/runtime.hpp>
#include <plaqos/core/error.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/gamma_basis.hpp>
#include <plaqos/fields/gauge_field.hpp>
#include <plaqos/fields/sources.hpp>
#include <plaqos/gauge/action.hpp>
#include <plaqos/gauge/flow.hpp>
#include <plaqos/gauge/gauge_fixing.hpp>
#include <plaqos/gauge/heat_bath.hpp>
#include <plaqos/gauge/link_smearing.hpp>
#include <plaqos/gauge/loops.hpp>
#include <plaqos/gauge/molecular_dynamics.hpp>
#include <plaqos/hadrons/channels.hpp>
#include <plaqos/hadrons/correlators.hpp>
#include <plaqos/hadrons/quark_smearing.hpp>
#include <plaqos/hadrons/quark_sources.hpp>
#include <plaqos/hmc/hisq_quarks.hpp>
#include <plaqos/hmc/hmc.hpp>
#include <plaqos/hmc/rational.hpp>
#include <plaqos/io/bytes.hpp>
#include <plaqos/io/gauge_file.hpp>
#include <plaqos/io/npy.hpp>
#include <plaqos/operators/staggered/force.hpp>
#include <plaqos/operators/staggered/hop_times.hpp>
#include <plaqos/operators/staggered/operators.hpp>
#include <plaqos/operators/wilson/operators.hpp>
#include <plaqos/solvers/custom_operator.hpp>
#include <plaqos/solvers/deflated.hpp>
#include <plaqos/solvers/modes.hpp>
#include <plaqos/solvers/multi_shift.hpp>
#include <plaqos/solvers/multigrid.hpp>
#include <plaqos/solvers/series.hpp>
#include <plaqos/solvers/solve.hpp>
