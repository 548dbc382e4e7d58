// Copies between a field and a caller's array: by one kernel if that can reach the array, and else
// through the host, a bounded piece at a time.

#include <optional>
#include <plaqos/core/detail/launch.hpp>
#include <plaqos/fields/detail/site_finder.hpp>
#include <plaqos/fields/field.hpp>

#include <plaqos/fields/detail/assign_momenta.hpp>
#include <plaqos/fields/detail/site_staging.hpp>
#include "array_sites.hpp"
#include "basis_change.hpp"

namespace plaqos::detail {
namespace {

using Numbers = std::span<std::complex<double>>;

struct FermionSites {
  SiteFinder finder;
  int vectors;

  PLAQOS_INLINE VectorGroup load(int source, int site, int group) const {
    const Coordinates x = finder.geometry.coordinates(site);
    VectorGroup values{};
    PLAQOS_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (k < vectors) values[k] = finder.load(x, source, 4 * group + k);
    }
    return values;
  }
  PLAQOS_INLINE void store(int source, int site, int group, const VectorGroup& values) const {
    const Coordinates x = finder.geometry.coordinates(site);
    PLAQOS_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (k < vectors) finder.store(x, source, 4 * group + k, values[k]);
    }
  }
};

struct LinkSites {
  Matrices<double> links;

  PLAQOS_INLINE VectorGroup load(int /*source*/, int site, int mu) const {
    const ColourMatrix<double> m = links.load(site, mu);
    return {m[0], m[1], m[2], {}};
  }
  PLAQOS_INLINE void store(int /*source*/, int site, int mu, const VectorGroup& rows) const {
    links.store(site, mu, {{rows[0], rows[1], rows[2]}});
  }
};

template <class To, class From>
struct CopySite {
  To to;
  From from;
  SiteContents contents;
  GammaBasis basis;

  PLAQOS_INLINE void copy(int source, int site) const {
    for (int group = 0; group < contents.groups; ++group) {
      to.store(source, site, group, changed_basis(from.load(source, site, group), basis));
    }
  }
  PLAQOS_INLINE void operator()(int site) const {
    for (int source = 0; source < contents.sources; ++source) copy(source, site);
  }
};

class ArrayCopy {
 public:
  ArrayCopy(const Lattice& lattice, const StridedArray& array, const SiteContents& contents,
            GammaBasis basis = GammaBasis::chiral)
      : lattice_(lattice.state()), memory_(array.memory), contents_(contents), basis_(basis) {
    lattice_.comm.agree([&] {
      require(basis == GammaBasis::chiral || contents.vectors == 4,
              "a staggered field has no spin, and so no gamma basis");
      array_.emplace(array, lattice_.geometry, contents);
    });
  }

  /// `upload(source, first_site, numbers)` is the way in for memory of the host's alone.
  template <class Field, class Upload>
  void to_field(const Field& field, const Upload& upload) const {
    if (memory_ != Memory::host) return copy_on_device("plaqos::import_view", field, *array_);
    for_each_piece([&](int source, int first, int sites, Numbers numbers) {
      copy_on_host(piece(numbers, first), *array_, source, first, sites);
      upload(source, first, numbers);
    });
  }

  template <class Field, class Download>
  void from_field(const Field& field, const Download& download) const {
    if (memory_ != Memory::host) return copy_on_device("plaqos::export_view", *array_, field);
    for_each_piece([&](int source, int first, int sites, Numbers numbers) {
      download(source, first, numbers);
      copy_on_host(*array_, piece(numbers, first), source, first, sites);
    });
  }

 private:
  template <class To, class From>
  void copy_on_device(const char* label, const To& to, const From& from) const {
    launch<128>(lattice_.queue, label, lattice_.geometry.volume,
                CopySite<To, From>{to, from, contents_, basis_});
    if (memory_ != Memory::device) lattice_.queue.wait("plaqos: finish with the caller's memory");
  }

  void copy_on_host(const ArraySites& to, const ArraySites& from, int source, int first,
                    int sites) const {
    const CopySite<ArraySites, ArraySites> copier{to, from, contents_, basis_};
    for (int site = first; site < first + sites; ++site) copier.copy(source, site);
  }

  ArraySites piece(Numbers numbers, int first_site) const {
    return {numbers.data(), first_site, lattice_.geometry, contents_};
  }

  template <class Action>
  void for_each_piece(const Action& action) const {
    const int volume = lattice_.geometry.volume;
    const int site_numbers = 3 * contents_.vectors * contents_.groups;
    const int piece_sites = std::min(volume, (1 << 18) / site_numbers);
    lattice_.queue.wait("plaqos: finish with the caller's memory");
    lattice_.comm.agree([&] {
      std::vector<std::complex<double>> buffer(piece_sites * site_numbers);
      for (int source = 0; source < contents_.sources; ++source) {
        for (int first = 0; first < volume; first += piece_sites) {
          const int sites = std::min(piece_sites, volume - first);
          action(source, first, sites, Numbers(buffer).first(sites * site_numbers));
        }
      }
    });
  }

  const LatticeState& lattice_;
  Memory memory_;
  SiteContents contents_;
  GammaBasis basis_;
  std::optional<ArraySites> array_;
};

constexpr SiteContents link_contents{1, 4, 3, Sites::all};

SiteContents contents_of(const FieldSpan& field) {
  const int spins = std::min(field.components(), 4);
  return {field.sources, field.components() / spins, spins, field.sites};
}

FermionSites fermion_sites(const FieldSpan& field) {
  return {SiteFinder(field), contents_of(field).vectors};
}

void import_links(const MatrixField& field, const StridedArray& array) {
  ArrayCopy(field.lattice(), array, link_contents)
      .to_field(LinkSites{field}, [&](int /*source*/, int first, Numbers numbers) {
        field.import_sites(first, numbers);
      });
}

}  // namespace

void import_array(FermionField& field, const StridedArray& array, GammaBasis basis) {
  ArrayCopy(field.lattice(), array, contents_of(field.span()), basis)
      .to_field(fermion_sites(field.span()), [&](int source, int first, Numbers numbers) {
        import_vectors(field.span(), source, first, numbers);
      });
}

void import_array(GaugeField& gauge, const StridedArray& array) {
  import_links(gauge.links(), array);
}

void import_array(MomentumField& momenta, const StridedArray& array) {
  const MatrixField values(momenta.lattice(), "imported momenta");
  import_links(values, array);
  assign_momenta(momenta, values);
}

void export_array(const StridedArray& array, const FermionField& field, GammaBasis basis) {
  ArrayCopy(field.lattice(), array, contents_of(field.span()), basis)
      .from_field(fermion_sites(field.span()), [&](int source, int first, Numbers numbers) {
        export_vectors(field.span(), source, first, numbers);
      });
}

void export_array(const StridedArray& array, const MatrixField& field) {
  ArrayCopy(field.lattice(), array, link_contents)
      .from_field(LinkSites{field}, [&](int /*source*/, int first, Numbers numbers) {
        field.export_sites(first, numbers);
      });
}

}  // namespace plaqos::detail
