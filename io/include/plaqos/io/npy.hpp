#pragma once

#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/gauge_field.hpp>
#include <plaqos/fields/momentum_field.hpp>
#include <string>

// Whole-lattice arrays in numpy's format, in C order:
//
//   staggered        [source][t][z][y][x][colour]
//   wilson           [source][t][z][y][x][spin][colour]
//   wilson_doublet   [source][t][z][y][x][flavour][spin][colour]
//   links, momenta   [t][z][y][x][mu][row][column], with mu = x, y, z, t
//
// Each rank reads and writes its own part. An old file stays whole until the new one is complete.

namespace plaqos {

/// As complex128. Sites that a field does not cover are zero.
void write_npy(const std::string& path, const FermionField& field);
void write_npy(const std::string& path, const GaugeField& gauge);
void write_npy(const std::string& path, const MomentumField& momenta);

/// These take complex128 or complex64, and throw if the shape does not fit or a number is not
/// finite. An array without the source axis is one source. The result is in double precision.
FermionField read_npy_fermions(const std::string& path, const Lattice& lattice,
                               FermionKind kind = FermionKind::staggered);
GaugeField read_npy_gauge(const std::string& path, const Lattice& lattice);

/// Also throws unless each matrix is traceless and anti-Hermitian.
MomentumField read_npy_momenta(const std::string& path, const Lattice& lattice);

}  // namespace plaqos
