#include "coarse/coarse_kernels.hpp"
#include "quad.hpp"

namespace plaqos::detail {
namespace {

/// Moves in one instruction.
struct alignas(16) Pair {
  Single first, second;
};

/// A team takes one site and `Group` sources. To fill a GPU from few sites, a thread takes only
/// four rows, and one *slice* of the columns of one hop.
template <class Stored, int Group>
struct CoarseHop {
  LevelNumbers out, in, y;
  Single* ghosts;
  const int* neighbours;
  const Stored* links;
  const float* scales;
  const Quad* site_matrices;
  int first_hop, hops;
  int slices_per_hop, groups;
  float a, b;

  /// `Group` vectors of one site.
  struct Vectors {
    const Single* data;
    std::size_t stride;
    int last;
  };

  PLAQOS_INLINE int numbers() const { return in.site_numbers; }
  PLAQOS_INLINE int quads() const { return numbers() / 4; }

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int slot = team.league_rank() / groups;
    const int first = team.league_rank() % groups * Group;
    const int length = Group * numbers();
    auto* const hopped = static_cast<Single*>(scratch);
    Single* const partial = hopped + length;

    int slices = hops * slices_per_hop;
    for_each_item(team, slices * quads(), [&](int item) {
      const int slice = item / quads();
      const int link = 8 * slot + first_hop + slice / slices_per_hop;
      multiply(partial + slice * length, links + matrix_start(link), scales ? scales[link] : 1,
               vectors_at(neighbours[link], first), item % quads(), slice % slices_per_hop,
               slices_per_hop);
    });
    team.team_barrier();

    if (site_matrices != nullptr) {
      for_each_item(team, length,
                    [&](int i) { hopped[i] = sum_of_slices(partial, slices, length, i); });
      team.team_barrier();
      const Vectors x = hops > 0 ? Vectors{hopped, static_cast<std::size_t>(numbers()), Group - 1}
                                 : vectors_at(slot, first);
      slices = std::min(std::min(team.team_size(), 8 * slices_per_hop), quads());
      for_each_item(team, slices * quads(), [&](int item) {
        const int slice = item / quads();
        multiply(partial + slice * length, site_matrices + matrix_start(slot), 1, x, item % quads(),
                 slice, slices);
      });
      team.team_barrier();
    }

    for_each_item(team, std::min(Group, in.sources - first) * numbers(), [&](int i) {
      const int source = first + i / numbers();
      const int offset = slot * numbers() + i % numbers();
      const Single added = b != 0 ? b * y.of(source)[offset] : Single{};
      out.of(source)[offset] = a * sum_of_slices(partial, slices, length, i) + added;
    });
  }

  PLAQOS_INLINE std::size_t matrix_start(int matrix) const {
    return static_cast<std::size_t>(matrix) * numbers() * quads();
  }

  PLAQOS_INLINE Vectors vectors_at(int neighbour, int first) const {
    const int last = in.sources - 1 - first;
    if (neighbour >= 0) return {in.of(first) + neighbour * numbers(), in.source_stride, last};
    const std::size_t stride = numbers();
    return {ghosts + (~neighbour * in.sources + first) * stride, stride, last};
  }

  /// Four rows of the product of x with one slice of a matrix. A slice is made of runs of columns,
  /// whose loads are in flight together.
  template <class Element>
  PLAQOS_INLINE void multiply(Single* result, const Element* matrix, float scale, const Vectors& x,
                              int quad, int slice, int slices) const {
    constexpr int run = Group == 1 && std::is_same_v<Element, Word> ? 8 : 4;
    std::array<QuadSum<float>, Group> sums;
    for (int column = run * slice; column < numbers(); column += run * slices) {
      std::array<Element, run> stored;
      PLAQOS_UNROLL
      for (int j = 0; j < run; ++j) stored[j] = matrix[(column + j) * quads() + quad];
      PLAQOS_UNROLL
      for (int j = 0; j < run; j += 2) {
        const Quad first = unpacked(stored[j]);
        const Quad second = unpacked(stored[j + 1]);
        PLAQOS_UNROLL
        for (int s = 0; s < Group; ++s) {
          const Single* const source = x.data + (s > 0 ? std::min(s, x.last) : 0) * x.stride;
          const Pair pair = *reinterpret_cast<const Pair*>(source + column + j);
          sums[s].add(first, pair.first);
          sums[s].add(second, pair.second);
        }
      }
    }
    PLAQOS_UNROLL
    for (int s = 0; s < Group; ++s) {
      Pair* const rows = reinterpret_cast<Pair*>(result + s * numbers()) + 2 * quad;
      rows[0] = {scale * sums[s].product(0), scale * sums[s].product(1)};
      rows[1] = {scale * sums[s].product(2), scale * sums[s].product(3)};
    }
  }
};

struct PackCoarseFaces {
  Single* outgoing;
  LevelNumbers in;
  const int* sent_slots;

  PLAQOS_INLINE void operator()(int i) const {
    const int vector = i / in.site_numbers;
    const int slot = sent_slots[vector / in.sources];
    if (slot >= 0) outgoing[i] = in.of(vector % in.sources)[in.offset(slot) + i % in.site_numbers];
  }
};

/// The ghosts are [site][source][number].
FaceHalo exchange_faces(const GhostZone& zone, const FieldSpan& in) {
  const int numbers = in.sources * in.site_numbers;
  return {zone, numbers * static_cast<int>(sizeof(Single)),
          [&](const Queue& queue, std::byte* outgoing) {
            launch(queue, "plaqos::pack_coarse_faces", zone.layout().sites() * numbers,
                   PackCoarseFaces{reinterpret_cast<Single*>(outgoing), in,
                                   zone.sent_sites(parity_of(in.sites))});
          }};
}

template <class Stored, int Group>
void launch_coarse_hop(const CoarseLinks& links, const CoarseHopCall& call,
                       const std::optional<FaceHalo>& halo) {
  constexpr int most_threads = Group == 1 ? 512 : 192;
  constexpr int sites_to_fill_gpu = 1024;
  const LevelShape& shape = links.shape;
  const int numbers = shape.site_numbers();
  const int groups = (call.in.sources + Group - 1) / Group;
  const int threads = team_parts(shape.slots * groups < sites_to_fill_gpu ? most_threads : 192);
  const int slices_per_hop = std::max(1, threads / (2 * numbers));

  const std::size_t first_site = std::size_t{1} * parity_of(call.out.sites) * shape.slots;
  const std::size_t first_quad = first_site * numbers * numbers / 4;
  const CoarseHop<Stored, Group> kernel{
      call.out,
      call.in,
      call.y,
      halo ? reinterpret_cast<Single*>(halo->ghosts()) : nullptr,
      links.stencil.neighbours(parity_of(call.out.sites)),
      links.hops.data<Stored>() + 8 * first_quad,
      std::is_same_v<Stored, Word> ? links.scales.data<float>() + 8 * first_site : nullptr,
      call.site_matrices ? call.site_matrices->data<Quad>() + first_quad : nullptr,
      call.first_hop,
      call.hops,
      slices_per_hop,
      groups,
      static_cast<float>(call.a),
      static_cast<float>(call.b)};
  const int slices = 8 * slices_per_hop;
  launch_teams<most_threads, Group == 1 ? 1 : 2>(
      shape.lattice->queue, "plaqos::coarse_hop",
      {shape.slots * groups, slices * numbers / 4, sizeof(Single) * (slices + 1) * Group * numbers},
      kernel);
}

}  // namespace

void coarse_hop(const CoarseLinks& links, const CoarseHopCall& call) {
  std::optional<FaceHalo> halo;
  if (call.hops > 0 && links.shape.geometry.any_halo())
    halo = exchange_faces(links.stencil.zone(), call.in);
  with_source_group(call.in.sources, [&]<int Group>() {
    if (links.precision == Precision::fixed16) {
      launch_coarse_hop<Word, Group>(links, call, halo);
    } else {
      launch_coarse_hop<Quad, Group>(links, call, halo);
    }
  });
}

}  // namespace plaqos::detail
