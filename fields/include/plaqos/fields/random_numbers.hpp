#pragma once

#include <plaqos/core/site.hpp>
#include <plaqos/core/site_random.hpp>
#include <plaqos/fields/detail/seed.hpp>

namespace plaqos {

/// Random numbers for kernels. They depend on the seed, the global site and a stream number alone,
/// and so not on the rank grid or the back end. The library's own are apart from them.
class RandomNumbers {
 public:
  /// Throws unless all ranks pass the same seed.
  RandomNumbers(const Lattice& lattice, std::uint64_t seed)
      : RandomNumbers(lattice, seed, detail::RandomUse::user) {}

  /// The start of a site's sequence: the same arguments give the same numbers again.
  PLAQOS_INLINE SiteRandom at(const Site& x, std::uint32_t stream = 0) const {
    return {seed_, use_, x.geometry().global_number(x.coordinates()), stream};
  }

  // Not public, like everything that names `detail`.
  RandomNumbers(const Lattice& lattice, std::uint64_t seed, detail::RandomUse use)
      : seed_(seed), use_(use) {
    detail::require_shared_seed(lattice, seed);
  }

 private:
  std::uint64_t seed_;
  detail::RandomUse use_;
};

}  // namespace plaqos
