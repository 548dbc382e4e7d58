#pragma once

#include <plaqos/fields/fermion_field.hpp>

namespace plaqos {

/// In 2x2 blocks, gamma_k has e_k above the diagonal and e_k† below it; s_k are Pauli's matrices.
/// In every basis gamma_5 = gamma_t gamma_x gamma_y gamma_z.
///
///                     e_x, e_y, e_z           gamma_t             gamma_5
///   chiral            -i s_1, -i s_2, -i s_3  -1 off the diagonal  diag(1, -1)
///   degrand_rossi      i s_1, -i s_2,  i s_3   1 off the diagonal  diag(-1, 1)
///   non_relativistic   i s_1,  i s_2,  i s_3  diag(1, -1)          -1 off the diagonal
///
/// Fields are kept in the chiral basis, which is that of tmLQCD.
enum class GammaBasis { chiral, degrand_rossi, non_relativistic };

/// `FermionField::import_sites` for spinors in any basis. The spin is the component, or for a
/// doublet the component is 4 * flavour + spin. Throws if the field is staggered.
void import_spinors(FermionField& field, std::span<const std::complex<double>> values,
                    GammaBasis basis);

/// The same for `FermionField::export_sites`.
std::vector<std::complex<double>> export_spinors(const FermionField& field, GammaBasis basis);

}  // namespace plaqos
