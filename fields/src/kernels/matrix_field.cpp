#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/fields/detail/each_link.hpp>

#include <plaqos/fields/detail/site_staging.hpp>

namespace plaqos::detail {
namespace {

/// The two layers across `mu`, each as wide as the whole box so that corners travel with them.
/// Layer 0 goes to the rank behind and layer 1 to the rank ahead. A workspace of the lattice.
struct LayerExchange : Exchange {
  LayerExchange(const LatticeState& lattice, int mu, std::size_t layer_bytes)
      : Exchange(lattice, {{0, layer_bytes, lattice.neighbour(mu, -1), lattice.neighbour(mu, 1)},
                           {layer_bytes, layer_bytes, lattice.neighbour(mu, 1),
                            lattice.neighbour(mu, -1)}}) {}
};

enum class Way { out, in };

template <class Real>
struct CopyLayers {
  Matrices<Real> field, buffer;
  int count, layer_sites, stride, extent;
  Way way;

  PLAQOS_INLINE void operator()(int thread) const {
    const int side = thread / layer_sites;
    const int i = thread % layer_sites;
    const int layer = way == Way::out ? (side == 0 ? 1 : extent - 2) : (side == 0 ? extent - 1 : 0);
    const int site = i % stride + stride * (layer + extent * (i / stride));
    for (int m = 0; m < count; ++m) {
      if (way == Way::out) {
        buffer.store(side * count + m, i, field(m, site));
      } else {
        field.store(m, site, buffer(side * count + m, i));
      }
    }
  }
};

template <class Real>
void exchange_layers(const MatrixField& field, int mu) {
  const LatticeState& lattice = field.lattice().state();
  const HaloBox box = halo_box(field);
  const int layer_sites = box.volume / box.extent[mu];
  const std::size_t matrix_stride = 9 * padded(layer_sites);
  Exchange& exchange =
      lattice.workspace<LayerExchange>(mu, field.count() * matrix_stride * sizeof(Complex<Real>));
  const auto copy = [&](const Queue& queue, std::byte* memory, Way way) {
    Matrices<Real> buffer;
    buffer.data = reinterpret_cast<Complex<Real>*>(memory);
    buffer.matrix_stride = matrix_stride;
    launch(queue, "plaqos::copy_link_layers", 2 * layer_sites,
           CopyLayers<Real>{field, buffer, field.count(), layer_sites, box.stride[mu],
                            box.extent[mu], way});
  };
  exchange.run([&](const Queue& queue) { copy(queue, exchange.outgoing(), Way::out); });
  copy(lattice.queue, exchange.incoming(), Way::in);
}

template <class Real>
struct CopySites {
  HaloBox box;
  Matrices<Real> field;
  ColourMatrix<double>* values;
  int count, first_site;
  Way way;

  PLAQOS_INLINE void operator()(int i) const {
    const int site = box.site(first_site + i / count);
    if (way == Way::out) {
      values[i] = cast<double>(field(i % count, site));
    } else {
      field.store(i % count, site, cast<Real>(values[i]));
    }
  }
};

void copy_sites(const MatrixField& field, const SiteStaging& staging, int first_site, int sites,
                Way way) {
  with_real(field.precision(), [&]<class Real>() {
    auto* values = reinterpret_cast<ColourMatrix<double>*>(staging.data());
    launch(field.lattice().queue(), "plaqos::copy_matrices", sites * field.count(),
           CopySites<Real>{halo_box(field), field, values, field.count(), first_site, way});
  });
}

struct ExtremeTerms {
  Matrices<double> links;

  PLAQOS_INLINE std::array<double, 5> operator()(const HaloBox& box, int lexicographic,
                                                 int mu) const {
    const ColourMatrix<double> u = links(mu, box.site(lexicographic));
    if (norm2(u) == 0) return {0, 0, 0, 0, 1};
    return {largest_part(u[0], largest_part(u[1], largest_part(u[2]))), norm2(u) / 3,
            norm2(u * adjoint(u) - ColourMatrix<double>::identity()),
            norm2(determinant(u) - Complex<double>{1, 0}), 0};
  }
};

/// A hash of each link and its place, in pieces so short that their sums have no rounding.
struct FingerprintTerms {
  Matrices<double> links;

  PLAQOS_INLINE static std::uint64_t mixed(std::uint64_t hash, double number) {
    hash = (hash ^ std::bit_cast<std::uint64_t>(number)) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
  }

  PLAQOS_INLINE std::array<double, 3> operator()(const HaloBox& box, int lexicographic,
                                                 int mu) const {
    const ColourMatrix<double> u = links(mu, box.site(lexicographic));
    std::uint64_t hash =
        4 * box.geometry.global_lexicographic(box.geometry.coordinates(lexicographic)) + mu;
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) hash = mixed(mixed(hash, u[k / 3][k % 3].re), u[k / 3][k % 3].im);
    const auto piece = [&](int shift) { return static_cast<double>(hash >> shift & 0xFFFFU); };
    return {piece(16), piece(32), piece(48)};
  }
};

template <class Real>
struct CopyLink {
  Matrices<Real> out;
  Matrices<double> in;
  FromSite from;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const int site = box.site(lexicographic);
    const int step = from == FromSite::behind ? box.steps(lexicographic, mu).down : 0;
    out.store(mu, site, cast<Real>(in(mu, site + step)));
  }
};

}  // namespace

void MatrixField::refresh_halo() const {
  for (int mu = 0; mu < 4; ++mu) {
    if (!lattice_.state().geometry.has_halo[mu]) continue;
    with_real(precision_, [&]<class Real>() { exchange_layers<Real>(*this, mu); });
  }
}

void MatrixField::import_sites(int first_site, std::span<const std::complex<double>> values) const {
  const SiteStaging staging(lattice_.state(), 9 * count_, values.size());
  staging.upload(values, [&](int first, int sites) {
    copy_sites(*this, staging, first_site + first, sites, Way::in);
  });
}

void MatrixField::export_sites(int first_site, std::span<std::complex<double>> values) const {
  const SiteStaging staging(lattice_.state(), 9 * count_, values.size());
  staging.download(values, [&](int first, int sites) {
    copy_sites(*this, staging, first_site + first, sites, Way::out);
  });
}

MatrixExtremes measure_extremes(const MatrixField& links) {
  const auto worst =
      reduce_links<Combine::max, 5>("plaqos::measure_links", links.lattice(), ExtremeTerms{links});
  return {worst[0], std::sqrt(worst[1]), std::sqrt(worst[2]), std::sqrt(worst[3]),
          worst[4] > 0 ? ZeroLinks::some : ZeroLinks::none};
}

std::uint64_t fingerprint(const MatrixField& links) {
  std::uint64_t all = 0;
  for (const double sum : reduce_links<Combine::sum, 3>("plaqos::fingerprint", links.lattice(),
                                                        FingerprintTerms{links})) {
    all = (all << 21) + static_cast<std::uint64_t>(sum);
  }
  return all;
}

void copy_links(const MatrixField& out, const MatrixField& in, FromSite from) {
  if (from == FromSite::behind) in.refresh_halo();
  with_real(out.precision(), [&]<class Real>() {
    for_each_link("plaqos::copy_links", in.lattice(), CopyLink<Real>{out, in, from});
  });
}

}  // namespace plaqos::detail
