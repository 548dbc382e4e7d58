#pragma once

#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/gauge_field.hpp>
#include <plaqos/fields/momentum_field.hpp>
#include <plaqos/io/gauge_file.hpp>
#include <string>

// Whole-lattice arrays in numpy's format:
//
//   staggered        [source][t][z][y][x][colour]
//   wilson           [source][t][z][y][x][spin][colour]
//   wilson_doublet   [source][t][z][y][x][flavour][spin][colour]
//   links, momenta   [t][z][y][x][mu][row][column], with mu = x, y, z, t
//
// Each rank reads and writes its own part. An old file stays whole until the new one is complete.

namespace plaqos {

/// As complex128 in C order. Sites that a field does not cover are zero.
void write_npy(const std::string& path, const FermionField& field);
void write_npy(const std::string& path, const GaugeField& gauge);
void write_npy(const std::string& path, const MomentumField& momenta);
void write_npy(Destination& destination, const FermionField& field);
void write_npy(Destination& destination, const GaugeField& gauge);
void write_npy(Destination& destination, const MomentumField& momenta);

/// The size of the file of a fermion field, for `Destination::reserve`. That of links or momenta is
/// `gauge_file_bytes` of `GaugeFormat::npy`. Local.
std::int64_t npy_file_bytes(const Lattice& lattice, const FieldShape& shape);

/// These take complex128 or complex64 in C or Fortran order, and throw if the shape does not fit or
/// a number is not finite. An array without the source axis is one source. The result is in double
/// precision.
FermionField read_npy_fermions(const std::string& path, const Lattice& lattice,
                               FermionKind kind = FermionKind::staggered);

/// Treats the links as `read_gauge` does. Smeared links, which are not in SU(3), need `as_stored`.
GaugeField read_npy_gauge(const std::string& path, const Lattice& lattice,
                          ReadLinks links = ReadLinks::su3);

/// Also throws unless each matrix is traceless and anti-Hermitian.
MomentumField read_npy_momenta(const std::string& path, const Lattice& lattice);

}  // namespace plaqos
