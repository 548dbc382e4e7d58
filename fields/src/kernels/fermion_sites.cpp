// What reads or writes a fermion field site by site.

#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/detail/site_finder.hpp>
#include <plaqos/fields/detail/site_staging.hpp>
#include <plaqos/fields/random_numbers.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>

namespace plaqos {
namespace detail {
namespace {

struct ImportVectors {
  SiteFinder field;
  const ColourVector<double>* values;
  int source, first_site;

  PLAQOS_INLINE void operator()(int i) const {
    const Coordinates x = field.geometry.coordinates(first_site + i / field.components);
    field.store(x, source, i % field.components, values[i]);
  }
};

struct ExportVectors {
  SiteFinder field;
  ColourVector<double>* values;
  int source, first_site;

  PLAQOS_INLINE void operator()(int i) const {
    const Coordinates x = field.geometry.coordinates(first_site + i / field.components);
    values[i] = field.load(x, source, i % field.components);
  }
};

struct FillGaussian {
  SiteFinder field;
  RandomNumbers numbers;

  PLAQOS_INLINE void operator()(const Site& x) const {
    if (!field.covers(x.local())) return;
    for (int source = 0; source < field.sources; ++source) {
      SiteRandom random = numbers.at(x, source);
      for (int component = 0; component < field.components; ++component) {
        field.store(x.local(), source, component, random.gaussian_vector());
      }
    }
  }
};

struct SetUnitSources {
  SiteFinder field;
  Coordinates x;

  PLAQOS_INLINE void operator()(int source) const {
    ColourVector<double> unit{};
    unit[source % 3].re = 1;
    field.store(x, source, source / 3, unit);
  }
};

struct NormTerms {
  SiteFinder field;

  PLAQOS_INLINE double operator()(const Site& x) const {
    double sum = 0;
    for (int component = 0; component < field.components; ++component) {
      for (int source = 0; source < field.sources; ++source) {
        sum += norm2(field.load(x.local(), source, component));
      }
    }
    return sum;
  }
};

std::size_t source_values(const FieldSpan& span) {
  return std::size_t{1} * span.site_numbers * span.lattice->geometry.volume;
}

}  // namespace

void import_vectors(const FieldSpan& field, int source, int first_site,
                    std::span<const std::complex<double>> values) {
  const SiteStaging staging(*field.lattice, field.site_numbers, values.size());
  const auto* vectors = reinterpret_cast<const ColourVector<double>*>(staging.data());
  staging.upload(values, [&](int first, int sites) {
    launch(field.lattice->queue, "plaqos::import_vectors", sites * field.components(),
           ImportVectors{SiteFinder(field), vectors, source, first_site + first});
  });
}

void export_vectors(const FieldSpan& field, int source, int first_site,
                    std::span<std::complex<double>> values) {
  const SiteStaging staging(*field.lattice, field.site_numbers, values.size());
  auto* vectors = reinterpret_cast<ColourVector<double>*>(staging.data());
  staging.download(values, [&](int first, int sites) {
    launch(field.lattice->queue, "plaqos::export_vectors", sites * field.components(),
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
  const RandomNumbers numbers(lattice, seed, RandomUse::fermion);
  FermionField field(lattice, shape);
  for_each_site<1, Versions::one>(lattice, "plaqos::random_field",
                                  FillGaussian{SiteFinder(field.span()), numbers});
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
           SetUnitSources{SiteFinder(field.span()), local});
  }
  return field;
}

std::vector<double> time_slice_norm2(const FermionField& x) {
  return sum_time_slices<Versions::one>(x.lattice(), "plaqos::time_slice_norm2",
                                        NormTerms{SiteFinder(x.span())});
}

}  // namespace plaqos
