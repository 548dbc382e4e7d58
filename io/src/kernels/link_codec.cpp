#include "link_codec.hpp"

#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/fields/halo.hpp>

#include "examine_link.hpp"

namespace plaqos::detail {
namespace {

using Matrix = ColourMatrix<double>;
using Access = SharedFile::Access;

/// The records of `LinkOrder::odd_sites` form an array of pairs of sites along z, each pair with
/// one odd site. A rank writes the pairs that begin on it. It reads one layer more wherever the
/// lattice is split, since the links of its even sites are stored with the odd sites ahead of them.
FilePart odd_sites_part(const Geometry& geometry, int record_bytes, Access access) {
  Coordinates whole = geometry.global_extent, first = geometry.origin, count = geometry.extent;
  for (int mu = 0; mu < 4; ++mu) {
    if (access == Access::read && count[mu] < whole[mu]) ++count[mu];
  }
  const int first_pair = (first[2] + (access == Access::write ? 1 : 0)) / 2;
  const int end_pair = (first[2] + count[2] + 1) / 2;
  return {{whole[2] / 2, whole[1], whole[0], whole[3]},
          {first_pair, first[1], first[0], first[3]},
          {end_pair - first_pair, count[1], count[0], count[3]},
          record_bytes};
}

/// Finds the place in the field of each link of a piece.
struct LinkFinder {
  struct Place {
    int mu;
    Site site;
    bool is_local;  ///< else `site` is in the halo, or for a reader perhaps beyond it
  };

  Geometry geometry;
  LinkEncoding encoding;
  FilePart part;
  int first_record;

  PLAQOS_INLINE Place operator()(int link) const {
    if (encoding.order == LinkOrder::odd_sites)
      return at_odd_site(first_record + link / 8, link % 8);
    return {encoding.order == LinkOrder::xyzt ? link % 4 : 3 - link % 4,
            Site(geometry, first_record + link / 4), true};
  }

  PLAQOS_INLINE Place at_odd_site(int record, int slot) const {
    const int row = record / part.count[0];
    const int plane = row / part.count[1];
    Coordinates x{plane % part.count[2], row % part.count[1],
                  2 * (part.first[0] + record % part.count[0]) - geometry.origin[2],
                  plane / part.count[2]};
    x[2] += 1 - geometry.parity(x);
    const int mu = (slot / 2 + 3) % 4;
    bool is_local = true;
    PLAQOS_UNROLL
    for (int nu = 0; nu < 4; ++nu) {
      if (nu == mu) x[nu] -= slot % 2;
      if (x[nu] < 0 && geometry.extent[nu] == geometry.global_extent[nu])
        x[nu] += geometry.extent[nu];
      is_local = is_local && x[nu] >= 0 && x[nu] < geometry.extent[nu];
    }
    return {mu, Site(geometry, x), is_local};
  }
};

/// N matrices, number by number, so that a loop over them can be vectorised.
template <int N>
struct MatrixLanes {
  std::array<std::array<double, N>, 9> re, im;

  PLAQOS_INLINE Matrix get(int lane) const {
    Matrix u;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int k = 0; k < 9; ++k) u[k / 3][k % 3] = {re[k][lane], im[k][lane]};
    return u;
  }
  PLAQOS_INLINE void set(int lane, const Matrix& u) {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int k = 0; k < 9; ++k) {
      re[k][lane] = u[k / 3][k % 3].re;
      im[k][lane] = u[k / 3][k % 3].im;
    }
  }
};

template <Projection P, int N>
PLAQOS_INLINE std::array<std::array<double, N>, 2> examine_each(MatrixLanes<N>& lanes) {
  std::array<std::array<double, N>, 2> errors;
  for (int lane = 0; lane < N; ++lane) {
    Matrix u = lanes.get(lane);
    const auto [as_stored, but_for_pattern] = examine(u, P);
    errors[0][lane] = as_stored;
    errors[1][lane] = but_for_pattern;
    lanes.set(lane, u);
  }
  return errors;
}

/// On a CPU a thread takes several links. A last one that has fewer repeats a link.
template <class Real>
struct DecodeLinks {
  static constexpr int thread_links = teams_are_single ? 16 : 1;

  LinkFinder finder;
  Matrices<double> links;
  const BitsOf<Real>* piece;
  Projection projection;
  int count;

  PLAQOS_INLINE ColourVector<double> row(const BitsOf<Real>* words) const {
    const std::endian order = finder.encoding.byte_order;
    ColourVector<double> v;
    PLAQOS_UNROLL
    for (int c = 0; c < 3; ++c) {
      v[c] = {std::bit_cast<Real>(reordered(words[2 * c], order)),
              std::bit_cast<Real>(reordered(words[2 * c + 1], order))};
    }
    return v;
  }

  PLAQOS_INLINE std::array<double, 2> operator()(int /*segment*/, int thread) const {
    const int first = thread * thread_links, own = std::min(count - first, int{thread_links});
    MatrixLanes<thread_links> lanes;
    for (int k = 0; k < thread_links; ++k) {
      const BitsOf<Real>* words = piece + 6 * finder.encoding.rows * (first + std::min(k, own - 1));
      const ColourVector<double> a = row(words), b = row(words + 6);
      lanes.set(k, {{a, b, finder.encoding.rows == 3 ? row(words + 12) : third_row(a, b)}});
    }
    // A test inside its loop would keep that from being vectorised.
    const auto errors = projection == Projection::su3 ? examine_each<Projection::su3>(lanes)
                                                      : examine_each<Projection::none>(lanes);
    Totals<Combine::max, 2> worst{};
    for (int k = 0; k < thread_links && k < own; ++k) {
      const LinkFinder::Place place = finder(first + k);
      if (!place.is_local) continue;
      links.store(place.site, place.mu, lanes.get(k));
      worst += {{errors[0][k], errors[1][k]}};
    }
    return worst.values;
  }
};

/// Always three rows.
template <class Real>
struct EncodeLinks {
  LinkFinder finder;
  LinkHalo links;
  BitsOf<Real>* piece;

  PLAQOS_INLINE void operator()(int link) const {
    const LinkFinder::Place place = finder(link);
    const ColourMatrix<Real> u = cast<Real>(links(place.site, place.mu));
    const std::endian order = finder.encoding.byte_order;
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) {
      piece[18 * link + 2 * k] = reordered(std::bit_cast<BitsOf<Real>>(u[k / 3][k % 3].re), order);
      piece[18 * link + 2 * k + 1] =
          reordered(std::bit_cast<BitsOf<Real>>(u[k / 3][k % 3].im), order);
    }
  }
};

}  // namespace

LinkCodec::LinkCodec(const MatrixField& links, const LinkEncoding& encoding, Access access)
    : links_(links),
      encoding_(encoding),
      halo_(links, encoding.order == LinkOrder::odd_sites && access == Access::write ? 1 : 0) {
  const LatticeState& lattice = links.lattice().state();
  if (encoding.order == LinkOrder::odd_sites) {
    part_ = odd_sites_part(lattice.geometry, encoding.record_bytes(), access);
  } else {
    part_ = FilePart::of_sites(lattice.geometry, encoding.record_bytes());
  }
  lattice.comm.agree([&] {
    piece_ = MirroredBuffer(lattice.queue, "piece of a file", part_.bytes(part_.piece_records()));
  });
  lattice.workspace<PartialResults>();  // making it is collective, and `decode` must not be
}

Su3Errors LinkCodec::decode(int first_record, int records, Projection projection) const {
  const LatticeState& lattice = links_.lattice().state();
  piece_.to_device(lattice.queue, part_.bytes(records));
  const LinkFinder finder{lattice.geometry, encoding_, part_, first_record};
  std::array<double, 2> worst{};
  with_real(encoding_.precision, [&]<class Real>() {
    const int count = records * encoding_.record_links();
    const DecodeLinks<Real> kernel{finder, links_, piece_.device().data<BitsOf<Real>>(), projection,
                                   count};
    constexpr int thread_links = DecodeLinks<Real>::thread_links, team_links = 256;
    reduce_locally<Combine::max, 2>(lattice, "plaqos::decode_links", (count - 1) / thread_links + 1,
                                    kernel, worst, team_links / thread_links);
  });
  return {std::sqrt(worst[0]), std::sqrt(worst[1])};
}

void LinkCodec::encode(int first_record, int records) const {
  const Queue& queue = links_.lattice().queue();
  const LinkFinder finder{links_.lattice().state().geometry, encoding_, part_, first_record};
  with_real(encoding_.precision, [&]<class Real>() {
    launch(queue, "plaqos::encode_links", records * encoding_.record_links(),
           EncodeLinks<Real>{finder, halo_, piece_.device().data<BitsOf<Real>>()});
  });
  piece_.to_host(queue, part_.bytes(records));
  queue.wait("plaqos: write a piece of a file");
}

}  // namespace plaqos::detail
