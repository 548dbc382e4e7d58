#include <plaqos/core/detail/launch.hpp>
#include <plaqos/core/site_random.hpp>
#include <plaqos/operators/coarse/detail/level_access.hpp>

namespace plaqos::detail {
namespace {

struct RandomLevel {
  LevelShape shape;
  LevelNumbers out;
  int first_stream;

  PLAQOS_INLINE void operator()(int site) const {
    // Unlike any seed that a caller would give to a source.
    constexpr std::uint64_t seed = 0x9E3779B97F4A7C15;
    const Coordinates x = shape.geometry.coordinates(site);
    for (int s = 0; s < out.sources; ++s) {
      SiteRandom random(seed + shape.depth, RandomUse::fermion,
                        shape.geometry.global_lexicographic(x), first_stream + s);
      Single* const numbers = out.of(s) + out.offset(shape.position_of(x));
      for (int i = 0; i < shape.site_numbers(); ++i) {
        if (i % shape.padded_chirality >= shape.per_chirality) continue;
        const std::array<double, 2> u = random.uniform_pair();
        numbers[i * out.step] = cast<float>(Complex<double>{u[0] - 0.5, u[1] - 0.5});
      }
    }
  }
};

struct UnitVectors {
  LevelNumbers out;
  int first;

  PLAQOS_INLINE void operator()(int i) const {
    for (int s = 0; s < out.sources; ++s) {
      out.of(s)[i] = {i % out.site_numbers == first + s ? 1.0F : 0.0F, 0};
    }
  }
};

}  // namespace

void set_random(const LevelShape& shape, const FieldSpan& x, int first_stream) {
  launch(x.lattice->queue, "plaqos::level_random", shape.geometry.volume,
         RandomLevel{shape, x, first_stream});
}

void set_unit_vectors(const FieldSpan& x, int first) {
  launch(x.lattice->queue, "plaqos::unit_vectors", x.numbers(), UnitVectors{x, first});
}

}  // namespace plaqos::detail
