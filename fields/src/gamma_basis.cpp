#include <numbers>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/gamma_basis.hpp>

namespace plaqos {
namespace {

using Spins = std::array<std::complex<double>, 4>;

/// From the chiral basis to `basis`. Each of these maps is its own inverse.
Spins changed(const Spins& v, GammaBasis basis) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  switch (basis) {
    case GammaBasis::degrand_rossi:
      return {v[3], -v[2], -v[1], v[0]};
    case GammaBasis::non_relativistic:
      return {root_half * (v[0] - v[2]), root_half * (v[1] - v[3]), -root_half * (v[0] + v[2]),
              -root_half * (v[1] + v[3])};
    default:
      return v;
  }
}

void change_basis(std::vector<std::complex<double>>& values, GammaBasis basis) {
  for (std::size_t first = 0; first + 12 <= values.size(); first += 12) {
    for (int colour = 0; colour < 3; ++colour) {
      std::complex<double>* v = &values[first + colour];
      const Spins spins = changed({v[0], v[3], v[6], v[9]}, basis);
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
