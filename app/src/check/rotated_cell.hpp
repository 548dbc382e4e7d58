#pragma once

#include <cstring>
#include <numbers>
#include <plaqos/core/colour.hpp>
#include <plaqos/plaqos.hpp>

namespace plaqos::app {

using Values = std::vector<std::complex<double>>;

/// Fields on a lattice of any size whose answers each rank knows without a message. They repeat a
/// cell of 2⁴ sites, and are then gauge-rotated by a matrix that is a hash of the global site. So
/// the answer is that of the cell, repeated and rotated alike, while no two faces look the same.
/// In time, a phase from each cell to the next adds up to the antiperiodic boundary.
class RotatedCell {
 public:
  explicit RotatedCell(const Lattice& lattice)
      : lattice_(lattice),
        cell_({2, 2, 2, 2}, MPI_COMM_SELF),
        cell_gauge_(random_gauge(cell_, 1, 0.3)),
        rotations_(random_gauge(Lattice({4, 4, 4, 4}, MPI_COMM_SELF), 2, 10).export_sites()) {}

  const Lattice& lattice() const { return lattice_; }
  const Lattice& cell() const { return cell_; }
  const GaugeField& cell_gauge() const { return cell_gauge_; }
  BoundaryPhases cell_boundary() const { return {1.0, 1.0, 1.0, phase_of_cell(1)}; }

  GaugeField gauge() const {
    GaugeField all(lattice_);
    all.import_sites(links(lattice_.origin(), lattice_.local_extents()));
    return all;
  }

  // The rest give what `export_sites` would.

  /// For the box of `extents` at `origin`.
  Values links(const Coordinates& origin, const Coordinates& extents) const {
    return matrices(cell_gauge_.export_sites(), origin, extents, 1);
  }

  Values spread(const MomentumField& in_cell) const {
    return matrices(in_cell.export_sites(), lattice_.origin(), lattice_.local_extents(), 0);
  }

  Values spread(const FermionField& in_cell) const {
    const Values cell = in_cell.export_sites();
    const int components = components_of(in_cell.shape().kind), sources = in_cell.shape().sources;
    const std::int64_t volume = lattice_.local_volume();
    Values all(3 * volume * components * sources);
    for_each_site(lattice_.origin(), lattice_.local_extents(), [&](auto site, const auto& x) {
      const std::complex<double> phase = phase_of_cell(x[3] / 2);
      const Matrix g = Complex<double>{phase.real(), phase.imag()} * rotation(x);
      for (int source = 0; source < sources; ++source) {
        for (int k = 0; k < components; ++k) {
          const auto v = load<Vector>(cell, (source * 16 + in_cell_of(x)) * components + k);
          store(all, (source * volume + site) * components + k, g * v);
        }
      }
    });
    return all;
  }

 private:
  using Vector = ColourVector<double>;
  using Matrix = ColourMatrix<double>;

  template <class T>
  static T load(const Values& values, std::size_t index) {
    T item;
    std::memcpy(&item, std::as_bytes(std::span(values)).data() + index * sizeof(T), sizeof(T));
    return item;
  }

  template <class T>
  static void store(Values& values, std::size_t index, const T& item) {
    std::memcpy(std::as_writable_bytes(std::span(values)).data() + index * sizeof(T), &item,
                sizeof(T));
  }

  template <std::invocable<std::int64_t, Coordinates> Action>
  static void for_each_site(const Coordinates& origin, const Coordinates& extents,
                            const Action& action) {
    const auto [nx, ny, nz, nt] = extents;
    for (int i = 0; i < nx * ny * nz * nt; ++i) {
      action(std::int64_t{i},
             Coordinates{origin[0] + i % nx, origin[1] + i / nx % ny, origin[2] + i / nx / ny % nz,
                         origin[3] + i / nx / ny / nz});
    }
  }

  static int in_cell_of(const Coordinates& x) {
    return x[0] % 2 + x[1] % 2 * 2 + x[2] % 2 * 4 + x[3] % 2 * 8;
  }

  std::complex<double> phase_of_cell(int number) const {
    return std::polar(1.0, 2 * std::numbers::pi * number / lattice_.extents()[3]);
  }

  Matrix rotation(const Coordinates& x) const {
    std::uint64_t hash = 1;
    for (int mu = 0; mu < 4; ++mu) {
      hash = (hash + x[mu] % lattice_.extents()[mu]) * 0x9E3779B97F4A7C15;
      hash ^= hash >> 32;
    }
    return load<Matrix>(rotations_, hash % (rotations_.size() / 9));
  }

  /// The matrix of direction mu joins a site to the one `steps` further along it.
  Values matrices(const Values& cell, const Coordinates& origin, const Coordinates& extents,
                  int steps) const {
    Values all(std::size_t{36} * extents[0] * extents[1] * extents[2] * extents[3]);
    for_each_site(origin, extents, [&](auto site, const auto& x) {
      for (int mu = 0; mu < 4; ++mu) {
        Coordinates end = x;
        end[mu] += steps;
        const auto m = load<Matrix>(cell, 4 * in_cell_of(x) + mu);
        store(all, 4 * site + mu, rotation(x) * m * adjoint(rotation(end)));
      }
    });
    return all;
  }

  Lattice lattice_, cell_;
  GaugeField cell_gauge_;
  Values rotations_;
};

}  // namespace plaqos::app
