#include <plaqos/fields/detail/time_slices.hpp>
#include <plaqos/fields/fermion_halo.hpp>
#include <plaqos/fields/halo.hpp>
#include <plaqos/fields/kokkos_accessors.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/hadrons/quark_smearing.hpp>

#include "kernels/arguments.hpp"

// Smearing sees neither spin nor source, so it works on plain colour vectors: a batch of them is
// copied out of the field, takes all its steps between two work fields, and is copied back.

namespace plaqos {
namespace detail {
namespace {

using Vectors = Field<ColourVector<double>>;

/// A thread applies each link to this many vectors.
constexpr int part_vectors = 4;
/// Those of one Wilson propagator. With so many, the links are a tenth of what a step moves.
constexpr int batch_vectors = 48;

constexpr int parts_for(int vectors) { return (vectors + part_vectors - 1) / part_vectors; }

/// Consecutive sites of this rank.
struct SiteRange {
  int first, end;

  PLAQOS_INLINE int operator()(int place) const { return first + place; }
};

/// From the first slice on which the field is not zero to the last. Smearing leaves no slice.
SiteRange occupied_slices(const FieldSpan& field) {
  const Geometry& geometry = field.lattice->geometry;
  const std::vector<double> norms = slice_norms(field);
  int first = geometry.extent[3], end = 0;
  for (int s = 0; s < field.sources; ++s) {
    for (int t = 0; t < geometry.extent[3]; ++t) {
      if (norms[s * geometry.global_extent[3] + geometry.origin[3] + t] == 0) continue;
      first = std::min(first, t);
      end = std::max(end, t + 1);
    }
  }
  return {std::min(first, end) * geometry.stride[3], end * geometry.stride[3]};
}

/// As `for_each_part`, on some slices and in their own order, since no neighbour lies in t. The
/// warps of a block take parts of the same sites, and so share their links in the first cache.
template <Versions V, class Kernel>
void for_each_part_in(const Lattice& lattice, const char* label, SiteRange range, int parts,
                      const Kernel& kernel) {
  for_each_part_in_order<3, V>(lattice, label, range, range.end - range.first, parts, kernel);
}

/// The matrices that take a vector `reach` steps back along x, y and z, with their weight and the
/// boundary's phase.
struct WeighLinks {
  Matrices<double> out;
  LinkHalo w;
  BoundaryFactor phase;
  double weight;
  int reach;

  PLAQOS_INLINE void operator()(const Site& x, int k) const {
    const ColourMatrix<double> link = reach == 1 ? w(x, k) : w(x, k) * w(x.step(k), k);
    out.store(x, k, weight * phase(x.step(k, reach)) * link);
  }
};

/// Which vectors of a fermion field a batch holds.
struct Batch {
  int first_source, sources, components;

  PLAQOS_INLINE int vectors() const { return sources * components; }
};

struct CopyOut {
  Vectors to;
  FermionAccessor<Access::read> from;
  Batch batch;

  PLAQOS_INLINE void operator()(const Site& x, int part) const {
    for (int k = part * part_vectors; k < (part + 1) * part_vectors; ++k) {
      to.store(x, k,
               k < batch.vectors()
                   ? from(x, batch.first_source + k / batch.components, k % batch.components)
                   : ColourVector<double>{});
    }
  }
};

struct CopyBack {
  FermionAccessor<Access::read_write> to;
  Vectors from;
  Batch batch;

  PLAQOS_INLINE void operator()(const Site& x, int part) const {
    for (int k = part * part_vectors; k < std::min(batch.vectors(), (part + 1) * part_vectors);
         ++k) {
      to.store(x, batch.first_source + k / batch.components, k % batch.components, from(x, k));
    }
  }
};

template <int Reach>
struct GaussianStep {
  Vectors out;
  Halo<ColourVector<double>> in;
  LinkHalo links;
  double centre_weight;

  PLAQOS_INLINE void operator()(const Site& x, int part) const {
    const int first = part * part_vectors;
    std::array<ColourVector<double>, part_vectors> sums;
    PLAQOS_UNROLL
    for (int v = 0; v < part_vectors; ++v) sums[v] = centre_weight * in(x, first + v);
    // x comes first, while the lines that the centre was read from are in the first cache.
    PLAQOS_UNROLL
    for (int hop = 0; hop < 6; ++hop) {
      const int k = hop / 2;
      const Site y = x.step(k, hop % 2 == 0 ? Reach : -Reach);
      const ColourMatrix<double> link = hop % 2 == 0 ? links(x, k) : adjoint(links(y, k));
      PLAQOS_UNROLL
      for (int v = 0; v < part_vectors; ++v)
        sums[v] = multiply_add(link, in(y, first + v), sums[v]);
    }
    PLAQOS_UNROLL
    for (int v = 0; v < part_vectors; ++v) out.store(x, first + v, sums[v]);
  }
};

template <int Reach>
FermionField smeared(const GaugeField& gauge, const FermionField& field,
                     const GaussianOptions& options) {
  const Lattice& lattice = field.lattice();
  const Depth depth{Reach, Reach, Reach, 0};
  const double weight = options.width * options.width / (4.0 * options.steps * Reach * Reach);
  const Matrices<double> weighted(lattice, 3);
  for_each_part<3, 1, Versions::one>(
      lattice, "plaqos::gaussian_links",
      WeighLinks{weighted, with_halo(gauge, {Reach - 1, Reach - 1, Reach - 1, 0}, Fetch::once),
                 BoundaryFactor(lattice, options.boundary), weight, Reach});
  const LinkHalo links = with_halo(weighted, depth, Fetch::once);

  const int components = components_of(field.shape().kind), sources = field.shape().sources;
  const int most_sources = std::min(sources, batch_vectors / components);
  const int room = parts_for(most_sources * components) * part_vectors;
  const std::array work{Vectors(lattice, room), Vectors(lattice, room)};
  const std::array halos{with_halo(work[0], depth), with_halo(work[1], depth)};
  FermionField result = whole_field_like(field);

  for (int first = 0; first < sources; first += most_sources) {
    const Batch batch{first, std::min(most_sources, sources - first), components};
    const SiteRange range = occupied_slices(field.span().slice(first, batch.sources));
    const int parts = parts_for(batch.vectors());
    for_each_part_in<Versions::one>(lattice, "plaqos::gaussian_copy_out", range, parts,
                                    CopyOut{work[0], accessor(field), batch});
    for (int step = 0; step < options.steps; ++step) {
      for_each_part_in<Versions::by_grid>(
          lattice, "plaqos::gaussian_step", range, parts,
          GaussianStep<Reach>{work[1 - step % 2], halos[step % 2], links, 1 - 6 * weight});
    }
    for_each_part_in<Versions::one>(lattice, "plaqos::gaussian_copy_back", range, parts,
                                    CopyBack{accessor(result), work[options.steps % 2], batch});
  }
  return result;
}

}  // namespace
}  // namespace detail

using namespace detail;

void require_stable(FermionKind kind, const GaussianOptions& options) {
  require(options.width > 0 && std::isfinite(options.width),
          "the width of Gaussian smearing must be positive and finite, not ", options.width);
  // -Lap reaches 12, where a step multiplies by 1 - 3 width²/steps.
  const double share = kind == FermionKind::staggered ? 0.375 : 1.5;
  const double fewest = std::max(1.0, std::ceil(share * options.width * options.width));
  require(options.steps >= fewest, "Gaussian smearing of width ", options.width, " needs at least ",
          fewest, " steps, not ", options.steps, ": with fewer it amplifies the shortest waves");
}

FermionField gaussian_smeared(const GaugeField& links, const FermionField& field,
                              const GaussianOptions& options) {
  const LatticeState& lattice = field.lattice().state();
  return lattice.comm.guard([&] {
    require_same_lattice(links.lattice().state(), lattice, "the links and the field");
    require_stable(field.shape().kind, options);
    lattice.comm.require_shared("the width and the steps of Gaussian smearing",
                                {options.width, options.steps});
    return field.shape().kind == FermionKind::staggered ? smeared<2>(links, field, options)
                                                        : smeared<1>(links, field, options);
  });
}

}  // namespace plaqos
