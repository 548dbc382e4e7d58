#pragma once

#include <plaqos/fields/fermion_field.hpp>

// The fields of one call must agree in lattice, kind, sites and, but for the block products,
// sources. Precisions may differ.

namespace plaqos {

/// |x|² of each source.
std::vector<double> norm2(const FermionField& x);

/// x† y of each source.
std::vector<std::complex<double>> dot(const FermionField& x, const FermionField& y);

/// y = a x + b y, for finite a and b. If b is 0, y is not read. It sends no message: if a or b
/// differs between ranks, the next sum or check on the lattice throws.
void axpby(std::complex<double> a, const FermionField& x, std::complex<double> b, FermionField& y);

/// X† Y for any numbers of sources, as [source of x][source of y]. It repeats bit for bit. Its sums
/// are double, but if neither field is, short runs of sites are first added in single precision.
std::vector<std::complex<double>> gram(const FermionField& x, const FermionField& y);

/// Y += X A for two distinct fields with any numbers of sources. `a` is finite, the same on every
/// rank, and ordered [source of x][source of y].
void add_combinations(FermionField& y, const FermionField& x,
                      std::span<const std::complex<double>> a);

/// Copies the sites that both cover, so one of the two may be a single parity of the other.
void copy(FermionField& to, const FermionField& from);

/// For each global time slice, |x|² summed over its sites and over all sources. Of a point-source
/// propagator, this is the pion correlator.
std::vector<double> time_slice_norm2(const FermionField& x);

}  // namespace plaqos
