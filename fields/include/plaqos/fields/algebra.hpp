#pragma once

#include <plaqos/fields/fermion_field.hpp>

// The fields of one call must agree in lattice, kind, sources and sites. Precisions may differ.

namespace plaqos {

/// |x|² of each source.
std::vector<double> norm2(const FermionField& x);

/// x† y of each source.
std::vector<std::complex<double>> dot(const FermionField& x, const FermionField& y);

/// y = a x + b y, for finite a and b. If b is 0, y is not read.
void axpby(std::complex<double> a, const FermionField& x, std::complex<double> b, FermionField& y);

/// Copies the sites that both cover, so one of the two may be a single parity of the other.
void copy(FermionField& to, const FermionField& from);

/// For each global time slice, |x|² summed over its sites and over all sources. Of a point-source
/// propagator, this is the pion correlator.
std::vector<double> time_slice_norm2(const FermionField& x);

}  // namespace plaqos
