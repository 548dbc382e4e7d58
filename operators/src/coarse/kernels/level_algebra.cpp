#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/core/site_random.hpp>
#include <plaqos/operators/coarse/detail/level_access.hpp>

namespace plaqos::detail {
namespace {

struct AddScaledLevels {
  LevelNumbers out, x, y;
  float a, b;

  PLAQOS_INLINE void operator()(int i) const {
    for (int s = 0; s < out.sources; ++s) out.of(s)[i] = a * x.of(s)[i] + b * y.of(s)[i];
  }
};

struct RealDotTerms {
  LevelNumbers x, y;

  PLAQOS_INLINE std::array<double, 1> operator()(int /*segment*/, int i) const {
    double sum = 0;
    for (int s = 0; s < x.sources; ++s) {
      sum += (conj(cast<double>(x.of(s)[i])) * cast<double>(y.of(s)[i])).re;
    }
    return {sum};
  }
};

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
      out.of(s)[i] = {i / out.step % out.site_numbers == first + s ? 1.0F : 0.0F, 0};
    }
  }
};

}  // namespace

void assign(const LevelSpan& out, double a, const LevelSpan& x, double b, const LevelSpan& y) {
  launch(out.shape.lattice->queue, "plaqos::level_axpby", out.length(),
         AddScaledLevels{out, x, y, static_cast<float>(a), static_cast<float>(b)});
}

double real_dot(const LevelSpan& x, const LevelSpan& y) {
  return reduce<Combine::sum, 1>(*x.shape.lattice, "plaqos::level_dot", x.length(),
                                 RealDotTerms{x, y})[0];
}

void set_random(const LevelSpan& x, int first_stream) {
  launch(x.shape.lattice->queue, "plaqos::level_random", x.shape.geometry.volume,
         RandomLevel{x.shape, x, first_stream});
}

void set_unit_vectors(const LevelSpan& x, int first) {
  launch(x.shape.lattice->queue, "plaqos::unit_vectors", x.length(), UnitVectors{x, first});
}

}  // namespace plaqos::detail
