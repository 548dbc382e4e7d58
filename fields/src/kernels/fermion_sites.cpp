// What reads or writes a fermion field site by site.

#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/core/detail/site_random.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/detail/seed.hpp>
#include <plaqos/fields/detail/site_finder.hpp>

#include <plaqos/fields/detail/site_staging.hpp>

namespace plaqos {
namespace detail {
namespace {

struct ImportVectors {
  SiteFinder field;
  const ColourVector<double>* values;
  int source, first_site;

  PLAQOS_INLINE void operator()(int i) const {
    const int record = field.record(first_site + i / field.components, i % field.components);
    if (record >= 0) field.vectors.store(source, record, values[i]);
  }
};

struct ExportVectors {
  SiteFinder field;
  ColourVector<double>* values;
  int source, first_site;

  PLAQOS_INLINE void operator()(int i) const {
    const int record = field.record(first_site + i / field.components, i % field.components);
    values[i] = record >= 0 ? field.vectors.load(source, record) : ColourVector<double>{};
  }
};

struct FillGaussian {
  SiteFinder field;
  int sources;
  std::uint64_t seed;

  PLAQOS_INLINE void operator()(int site) const {
    if (field.record(site, 0) < 0) return;
    const std::int64_t global =
        field.geometry.global_lexicographic(field.geometry.coordinates(site));
    for (int source = 0; source < sources; ++source) {
      SiteRandom random(seed, RandomUse::fermion, global, source);
      for (int component = 0; component < field.components; ++component) {
        field.vectors.store(source, field.record(site, component), random.gaussian_vector());
      }
    }
  }
};

struct SetUnitSources {
  SiteFinder field;
  int site;

  PLAQOS_INLINE void operator()(int source) const {
    ColourVector<double> unit{};
    unit[source % 3].re = 1;
    field.vectors.store(source, field.record(site, source / 3), unit);
  }
};

struct SliceNormTerms {
  SiteFinder field;
  int sources;

  PLAQOS_INLINE std::array<double, 1> operator()(int t, int site_in_slice) const {
    double sum = 0;
    for (int component = 0; component < field.components; ++component) {
      const int record = field.record(t * field.geometry.stride[3] + site_in_slice, component);
      if (record < 0) break;
      for (int source = 0; source < sources; ++source) {
        sum += norm2(field.vectors.load(source, record));
      }
    }
    return {sum};
  }
};

std::size_t source_values(const FieldSpan& span) {
  return std::size_t{3} * span.components * span.lattice->geometry.volume;
}

}  // namespace

void import_vectors(const FieldSpan& field, int source, int first_site,
                    std::span<const std::complex<double>> values) {
  const SiteStaging staging(*field.lattice, 3 * field.components, values.size());
  const auto* vectors = reinterpret_cast<const ColourVector<double>*>(staging.data());
  staging.upload(values, [&](int first, int sites) {
    launch(field.lattice->queue, "plaqos::import_vectors", sites * field.components,
           ImportVectors{SiteFinder(field), vectors, source, first_site + first});
  });
}

void export_vectors(const FieldSpan& field, int source, int first_site,
                    std::span<std::complex<double>> values) {
  const SiteStaging staging(*field.lattice, 3 * field.components, values.size());
  auto* vectors = reinterpret_cast<ColourVector<double>*>(staging.data());
  staging.download(values, [&](int first, int sites) {
    launch(field.lattice->queue, "plaqos::export_vectors", sites * field.components,
           ExportVectors{SiteFinder(field), vectors, source, first_site + first});
  });
}

}  // namespace detail

using namespace detail;

void FermionField::import_sites(std::span<const std::complex<double>> values) {
  const std::size_t length = source_values(span());
  lattice_.state().comm.agree([&] { require_values(values.size(), length * shape_.sources); });
  lattice_.state().comm.agree([&] {
    for (int source = 0; source < shape_.sources; ++source) {
      import_vectors(span(), source, 0, values.subspan(source * length, length));
    }
  });
}

std::vector<std::complex<double>> FermionField::export_sites() const {
  const std::size_t length = source_values(span());
  std::vector<std::complex<double>> values;
  lattice_.state().comm.agree([&] {
    values.resize(length * shape_.sources);
    for (int source = 0; source < shape_.sources; ++source) {
      export_vectors(span(), source, 0, std::span(values).subspan(source * length, length));
    }
  });
  return values;
}

FermionField random_field(const Lattice& lattice, std::uint64_t seed, const FieldShape& shape) {
  require_shared_seed(lattice, seed);
  FermionField field(lattice, shape);
  launch(lattice.queue(), "plaqos::random_field", lattice.state().geometry.volume,
         FillGaussian{SiteFinder(field.span()), shape.sources, seed});
  return field;
}

FermionField point_source(const Lattice& lattice, FermionKind kind, const Coordinates& site) {
  const Geometry& geometry = lattice.state().geometry;
  lattice.state().comm.require_shared("the site of a point source", site);
  Coordinates local{};
  bool is_here = true;
  for (int mu = 0; mu < 4; ++mu) {
    require(site[mu] >= 0 && site[mu] < geometry.global_extent[mu], "the site ", comma_list(site),
            " is outside the lattice ", comma_list(geometry.global_extent));
    local[mu] = site[mu] - geometry.origin[mu];
    is_here = is_here && local[mu] >= 0 && local[mu] < geometry.extent[mu];
  }
  FermionField field(lattice, {.kind = kind, .sources = 3 * components_of(kind)});
  if (is_here) {
    launch(lattice.queue(), "plaqos::point_source", field.shape().sources,
           SetUnitSources{SiteFinder(field.span()), geometry.lexicographic(local)});
  }
  return field;
}

std::vector<double> time_slice_norm2(const FermionField& x) {
  const LatticeState& lattice = x.lattice().state();
  const Geometry& geometry = lattice.geometry;
  std::vector<double> sums(geometry.global_extent[3]);
  reduce_locally<Combine::sum, 1>(lattice, "plaqos::time_slice_norm2", geometry.stride[3],
                                  SliceNormTerms{SiteFinder(x.span()), x.shape().sources},
                                  std::span(sums).subspan(geometry.origin[3], geometry.extent[3]));
  lattice.comm.combine(Combine::sum, sums);
  return sums;
}

}  // namespace plaqos
