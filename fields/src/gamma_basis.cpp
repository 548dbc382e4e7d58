#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/gamma_basis.hpp>

#include "basis_change.hpp"

namespace plaqos {
namespace {

using Spins = std::array<std::complex<double>, 4>;

void change_basis(std::vector<std::complex<double>>& values, GammaBasis basis) {
  for (std::size_t first = 0; first + 12 <= values.size(); first += 12) {
    for (int colour = 0; colour < 3; ++colour) {
      std::complex<double>* v = &values[first + colour];
      const Spins spins = detail::changed_basis(Spins{v[0], v[3], v[6], v[9]}, basis);
      for (int spin = 0; spin < 4; ++spin) v[3 * spin] = spins[spin];
    }
  }
}

void require_spin(const FermionField& field) {
  detail::require(field.shape().kind != FermionKind::staggered,
                  "a staggered field has no spin, and so no gamma basis");
}

}  // namespace

void import_spinors(FermionField& field, std::span<const std::complex<double>> values,
                    GammaBasis basis) {
  require_spin(field);
  std::vector<std::complex<double>> chiral;
  field.lattice().state().comm.agree([&] { chiral.assign(values.begin(), values.end()); });
  change_basis(chiral, basis);
  field.import_sites(chiral);
}

std::vector<std::complex<double>> export_spinors(const FermionField& field, GammaBasis basis) {
  require_spin(field);
  std::vector<std::complex<double>> values = field.export_sites();
  change_basis(values, basis);
  return values;
}

}  // namespace plaqos
