#include <plaqos/fields/detail/each_vector.hpp>
#include <plaqos/fields/detail/time_slices.hpp>

namespace plaqos::detail {
namespace {

constexpr double magnification = 0x1p500;

/// Numbers the colour vectors of a local time slice, with the site fastest.
struct SliceRecords {
  explicit SliceRecords(const FieldSpan& x)
      : sites(x.lattice->geometry.half_slice()),
        components(x.components()),
        slots(x.slots),
        count(sites * components * (x.sites == Sites::all ? 2 : 1)),
        slices(x.lattice->geometry.extent[3]) {}

  PLAQOS_INLINE int operator()(int t, int i) const {
    const int run = i / sites;
    return vector_record(run / components * slots + t * sites + i % sites, run % components,
                         components);
  }

  int sites, components, slots, count, slices;
};

struct SliceNormTerms {
  AnyVectors<double> x;
  SliceRecords records;

  PLAQOS_INLINE std::array<double, 2> operator()(int slice, int i) const {
    const ColourVector<double> v =
        x.load(slice / records.slices, records(slice % records.slices, i));
    return {norm2(v), norm2(magnification * v)};
  }
};

struct ScaleSlices {
  AnyVectors<double> x;
  SliceRecords records;
  const double* factors;  ///< from this rank's first slice on
  int sources, global_slices;

  PLAQOS_INLINE void operator()(int thread) const {
    const int t = thread / records.count;
    const int record = records(t, thread % records.count);
    for (int s = 0; s < sources; ++s) {
      x.store(s, record, factors[s * global_slices + t] * x.load(s, record));
    }
  }
};

}  // namespace

std::vector<double> slice_norms(const FieldSpan& x) {
  const Geometry& geometry = x.lattice->geometry;
  const SliceRecords records(x);
  const std::size_t own = 2 * records.slices, all = 2 * geometry.global_extent[3];
  std::vector<double> local(x.sources * own), sums(x.sources * all);
  reduce_locally<Combine::sum, 2>(*x.lattice, "plaqos::slice_norms", records.count,
                                  SliceNormTerms{x, records}, local);
  for (int s = 0; s < x.sources; ++s) {
    std::copy_n(&local[s * own], own, &sums[s * all + 2 * geometry.origin[3]]);
  }
  x.lattice->comm.combine(Combine::sum, sums);

  std::vector<double> norms(sums.size() / 2);
  for (std::size_t i = 0; i < norms.size(); ++i) {
    const bool is_tiny = sums[2 * i] < 1 / magnification;
    norms[i] = is_tiny ? std::sqrt(sums[2 * i + 1]) / magnification : std::sqrt(sums[2 * i]);
  }
  return norms;
}

void scale_slices(const FieldSpan& x, const std::vector<double>& factors) {
  const Geometry& geometry = x.lattice->geometry;
  const SliceRecords records(x);
  launch(x.lattice->queue, "plaqos::scale_slices", records.slices * records.count,
         ScaleSlices{x, records, on_device(*x.lattice, factors) + geometry.origin[3], x.sources,
                     geometry.global_extent[3]});
}

void zero_end_slices(const FieldSpan& x) {
  const std::size_t slices = x.lattice->geometry.global_extent[3];
  std::vector<double> factors(x.sources * slices, 1);
  for (int s = 0; s < x.sources; ++s) factors[s * slices] = factors[(s + 1) * slices - 1] = 0;
  scale_slices(x, factors);
}

}  // namespace plaqos::detail
