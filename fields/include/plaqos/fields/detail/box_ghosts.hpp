#pragma once

#include <functional>
#include <plaqos/core/detail/rows.hpp>
#include <plaqos/fields/detail/site_array.hpp>
#include <plaqos/fields/halo_options.hpp>
#include <vector>

namespace plaqos::detail {

struct GhostMap;

/// Where a kernel finds the ghosts of one halo. The values of a ghost site lie in the records that
/// `site_record` gives.
struct GhostPlaces {
  Coordinates depth;
  std::byte* data;
  /// The ghost at local coordinates x has the number at `numbers[x · stride]`.
  const int* numbers;
  Coordinates stride;
};

/// One ghost for each of `ghosts`: value k of our site `sites[ghost]`, unless that is -1.
struct GhostOrder {
  std::byte* data;
  const int* sites;
  int ghosts;
};

/// Copies of other ranks' sites in a box around this rank's, corners included. Their memory comes
/// from a pool of the lattice, and goes back there.
class BoxGhosts {
 public:
  struct Source {
    Lattice lattice;
    Buffer memory;  ///< of the field, which so lives as long as its halo
    int count, value_bytes;
    std::function<void(const Queue&, const GhostOrder&)> pack;
  };

  /// Queues a loop on some rows.
  using Loop = std::function<void(const Rows& rows)>;

  /// Checks the depth, and fetches the ghosts unless that is left to the next loop.
  static std::shared_ptr<const BoxGhosts> make(Source source, const Depth& depth, Fetch when);

  /// Fetches the `next_loop` halos, and again the `each_loop` halos that a kernel captures, which
  /// are those that gain an owner when `copy_kernel` runs. Throws if it captures the field of one
  /// as well. Then has `loop`, if given, cover all rows: the inner ones while the last halo
  /// travels.
  static void fetch_for_kernel(const Lattice& lattice, const char* label,
                               const std::function<void()>& copy_kernel, const Loop& loop = {});

  BoxGhosts(Source source, const Depth& depth);

  const GhostPlaces& places() const { return places_; }

 private:
  static std::vector<std::shared_ptr<const BoxGhosts>> captured_by_kernel(
      std::vector<std::weak_ptr<const BoxGhosts>>& halos, const char* label,
      const std::function<void()>& copy_kernel);
  void fetch(const Loop& loop = {}) const;

  Source source_;
  const GhostMap* map_ = nullptr;  ///< none if there is no ghost
  std::shared_ptr<const Buffer> storage_;
  GhostPlaces places_{};
};

std::shared_ptr<const BoxGhosts> ghosts_of(const SiteArray& field, const Depth& depth, Fetch when);

}  // namespace plaqos::detail
