#pragma once

#include <plaqos/operators/coarse/detail/transfer.hpp>

#include "quad.hpp"

namespace plaqos::detail {

/// P is a dense matrix for each *aggregate*, which is one chirality of one block. Its rows are
/// ordered [part][fine number][place], and it is stored as [quad of columns][row].
struct TransferAccess {
  const Place* table;
  Quad* columns;
  Word* rounded;
  int parts, places;
  int fine_numbers, fine_padded;  ///< of one chirality
  int vectors, quads;
  int aggregates;
  int coarse_parts;

  // Implicit, so that a kernel's field is initialised straight from a Transfer.
  TransferAccess(const Transfer& transfer)
      : table(transfer.table_.data<Place>()),
        columns(transfer.columns_.data<Quad>()),
        rounded(transfer.rounded_.data<Word>()),
        parts(transfer.fine_.parts),
        places(transfer.places_),
        fine_numbers(transfer.fine_.per_chirality),
        fine_padded(transfer.fine_.padded_chirality),
        vectors(transfer.coarse_.per_chirality),
        quads(transfer.coarse_.padded_chirality / 4),
        aggregates(2 * transfer.coarse_.positions()),
        coarse_parts(transfer.coarse_.parts) {}

  /// The order of work. Blocks that are neighbours in x share lines of the cache, but lie in
  /// different parts.
  PLAQOS_INLINE int aggregate_at(int turn) const {
    return coarse_parts == 1 ? turn : turn / 2 % 2 * (aggregates / 2) + turn / 4 * 2 + turn % 2;
  }

  PLAQOS_INLINE int rows() const { return parts * fine_numbers * places; }
  PLAQOS_INLINE int row(int part, int number, int place) const {
    return (part * fine_numbers + number) * places + place;
  }
  PLAQOS_INLINE Quad* quad(int aggregate, int number) const {
    return columns + (static_cast<std::size_t>(aggregate) * quads + number) * rows();
  }
  /// The same as a Quad, or as a Word of the even part, whose numbers lack `scale`.
  template <class Stored>
  PLAQOS_INLINE Stored* stored(int aggregate, int number) const {
    if constexpr (std::same_as<Stored, Quad>) {
      return quad(aggregate, number);
    } else {
      return rounded + (static_cast<std::size_t>(aggregate) * quads + number) * (rows() / 2);
    }
  }
  template <class Stored>
  static constexpr float scale = std::same_as<Stored, Quad> ? 1 : 1 / fixed_max;

  PLAQOS_INLINE Place place(int aggregate, int part, int number) const {
    return table[(aggregate / 2 * parts + part) * places + number];
  }
  /// Where a number of an aggregate lies in one source of `fine`.
  PLAQOS_INLINE int fine_offset(const LevelNumbers& fine, int aggregate, int slot,
                                int number) const {
    return fine.offset(slot) + (aggregate % 2 * fine_padded + number) * fine.step;
  }
};

}  // namespace plaqos::detail
