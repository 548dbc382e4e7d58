#include "multigrid/gram_schmidt.hpp"

#include <plaqos/comm/detail/queued_sum.hpp>
#include <plaqos/core/detail/teams.hpp>
#include <plaqos/operators/coarse/detail/level_access.hpp>

namespace plaqos::detail {
namespace {

constexpr int threads = 256;

/// v† w and |v|²
struct Overlap {
  double re, im, norm2;
};

/// A team sums one chunk of one vector of one source, against vector k.
struct BasisOverlaps {
  LevelNumbers basis;
  Overlap* sums;  ///< [vector][source][chunk]
  int sources, k, length, chunks;

  PLAQOS_INLINE void operator()(const Team& team, void* /*scratch*/) const {
    const int field = team.league_rank() / chunks;
    const int chunk_length = (length + chunks - 1) / chunks;
    const int first = team.league_rank() % chunks * chunk_length;
    const Single* const v = basis.of(field) + first;
    const Single* const w = basis.of(k * sources + field % sources) + first;
    Overlap sum{};
    for_each_item(team, std::min(chunk_length, length - first), [&](int i) {
      const Complex<double> x = cast<double>(v[i]);
      const Complex<double> product = conj(x) * cast<double>(w[i]);
      sum = {sum.re + product.re, sum.im + product.im, sum.norm2 + norm2(x)};
    });
    team.team_reduce(Kokkos::Sum<double>(sum.re));
    team.team_reduce(Kokkos::Sum<double>(sum.im));
    team.team_reduce(Kokkos::Sum<double>(sum.norm2));
    if (team.team_rank() == 0) sums[team.league_rank()] = sum;
  }
};

/// The numbers of one source that a team updates.
struct Piece {
  int source, first, length;
};

/// Sums of multiples of the first `count` vectors of a basis.
struct Combination {
  LevelNumbers basis;
  int sources, count, length;
  int pieces;  ///< of each source

  Combination(const FieldSpan& span, int source_count, int vectors)
      : basis(span),
        sources(source_count),
        count(vectors),
        length(span.numbers()),
        pieces(std::min((length + threads - 1) / threads, 1024 / sources)) {}

  PLAQOS_INLINE Piece piece(const Team& team) const {
    const int piece_length = (length + pieces * 32 - 1) / (pieces * 32) * 32;
    const int first = team.league_rank() % pieces * piece_length;
    return {team.league_rank() / pieces, first, std::min(piece_length, length - first)};
  }
  PLAQOS_INLINE Single sum(const Single* weights, int source, int i) const {
    const Single* const first = basis.of(source) + i;
    Single total{};
    for (int j = 0; j < count; ++j) {
      total = multiply_add(weights[j], first[j * sources * basis.source_stride], total);
    }
    return total;
  }
};

/// Each team adds up the overlaps for itself. The norm of the rest follows from them, which saves a
/// second sum; its error does not grow from step to step, as each step measures |v|² afresh.
struct SubtractBasis {
  Combination earlier;
  const Overlap* sums;
  int chunks;
  Complex<double>* coefficients;  ///< [source][vector]

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int k = earlier.count;
    const Piece piece = earlier.piece(team);
    Complex<double>* const record =
        piece.first == 0 ? coefficients + piece.source * (k + 1) : nullptr;
    auto* const shares = static_cast<double*>(scratch);
    auto* const multiples = static_cast<Single*>(static_cast<void*>(shares + k + 1));
    for_each_item(team, k + 1, [&](int j) {
      Overlap total{};
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const Overlap sum = sums[(j * earlier.sources + piece.source) * chunks + chunk];
        total = {total.re + sum.re, total.im + sum.im, total.norm2 + sum.norm2};
      }
      const double inverse = total.norm2 > 0 ? 1 / total.norm2 : 0;
      const Complex<double> multiple = inverse * Complex<double>{total.re, total.im};
      shares[j] = norm2(multiple) * total.norm2;
      multiples[j] = cast<float>(multiple);
      if (record != nullptr && j < k) record[j] = multiple;
    });
    team.team_barrier();

    double rest = shares[k];
    for (int j = 0; j < k; ++j) rest -= shares[j];
    const double norm = std::sqrt(std::max(rest, 1e-10 * shares[k]));
    if (record != nullptr && team.team_rank() == 0) record[k] = {norm, 0};
    const float scale = norm > 1e-30 ? static_cast<float>(1 / norm) : 0;
    Single* const w = earlier.basis.of(k * earlier.sources + piece.source);
    for_each_item(team, piece.length, [&](int item) {
      const int i = piece.first + item;
      w[i] = scale * (w[i] - earlier.sum(multiples, piece.source, i));
    });
  }
};

struct CombineBasis {
  Combination vectors;
  LevelNumbers out;
  const Single* weights;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const Piece piece = vectors.piece(team);
    auto* const near = static_cast<Single*>(scratch);
    for_each_item(team, vectors.count,
                  [&](int j) { near[j] = weights[piece.source * vectors.count + j]; });
    team.team_barrier();
    for_each_item(team, piece.length, [&](int item) {
      const int i = piece.first + item;
      out.of(piece.source)[i] = vectors.sum(near, piece.source, i);
    });
  }
};

/// Step k has k + 1 coefficients for each source.
std::size_t coefficients_before(int k, int sources) {
  return std::size_t{1} * sources * k * (k + 1) / 2;
}

}  // namespace

GramSchmidt::GramSchmidt(const FieldSpan& model, int most_sources, int most_vectors)
    : most_sources_(most_sources),
      chunks_(std::clamp(model.numbers() / (4 * threads * most_sources), 1, 64)) {
  const LatticeState& lattice = *model.lattice;
  const std::size_t fields = std::size_t{1} * most_sources * most_vectors;
  sums_ = lattice.allocate("Gram-Schmidt sums", fields * chunks_ * sizeof(Overlap));
  if (lattice.comm.size() > 1) {
    sums_on_host_ = lattice.allocate("Gram-Schmidt sums", sums_.bytes(), Memory::pinned);
  }
  coefficients_ = lattice.allocate(
      "Gram-Schmidt coefficients",
      coefficients_before(most_vectors, most_sources) * sizeof(Complex<double>), Memory::pinned);
  weights_ = lattice.allocate("basis weights", fields * sizeof(Single), Memory::pinned);
}

void GramSchmidt::step(const FieldSpan& basis, int sources, int k,
                       const std::function<void()>& meanwhile) const {
  const LatticeState& lattice = *basis.lattice;
  const int sums = (k + 1) * sources * chunks_;
  const bool is_shared = lattice.comm.size() > 1;
  launch_teams(lattice.queue, "plaqos::basis_overlaps", {sums, threads},
               BasisOverlaps{basis, (is_shared ? sums_on_host_ : sums_).data<Overlap>(), sources, k,
                             basis.numbers(), chunks_});
  if (is_shared) {
    const std::size_t bytes = sums * sizeof(Overlap);
    combine_queued(lattice, Combine::sum, {sums_on_host_.data<double>(), bytes / sizeof(double)},
                   meanwhile);
    copy_bytes(lattice.queue, sums_.data(), Memory::device, sums_on_host_.data(), Memory::pinned,
               bytes);
  } else if (meanwhile) {
    meanwhile();
  }
  subtract(basis, sources, k);
}

void GramSchmidt::subtract(const FieldSpan& basis, int sources, int k) const {
  const Combination earlier(basis, sources, k);
  launch_teams(
      basis.lattice->queue, "plaqos::subtract_basis",
      {sources * earlier.pieces, threads, (k + 1) * (sizeof(double) + sizeof(Single))},
      SubtractBasis{earlier, sums_.data<Overlap>(), chunks_,
                    coefficients_.data<Complex<double>>() + coefficients_before(k, most_sources_)});
}

const Complex<double>* GramSchmidt::coefficients(int source, int k) const {
  return coefficients_.data<Complex<double>>() + coefficients_before(k, most_sources_) +
         source * (k + 1);
}

void GramSchmidt::combine(const FieldSpan& out, const FieldSpan& basis, int count) const {
  const Combination vectors(basis, out.sources, count);
  launch_teams(out.lattice->queue, "plaqos::combine_basis",
               {out.sources * vectors.pieces, threads, count * sizeof(Single)},
               CombineBasis{vectors, out, weights_.data<Single>()});
}

}  // namespace plaqos::detail
