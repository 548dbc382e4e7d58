#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/core/detail/site_records.hpp>
#include <plaqos/fields/detail/regroup.hpp>
#include <plaqos/operators/detail/record_field.hpp>

namespace plaqos::detail {
namespace {

constexpr Precision exact = Precision::float64;

struct LargestTerms {
  std::byte* data;
  int length;

  PLAQOS_INLINE std::array<double, 1> operator()(int /*segment*/, int record) const {
    const SiteRecord<exact> reals(data, record, length);
    double largest = 0;
    for (int k = 0; k < length; ++k) largest = std::max(largest, std::abs(reals[k]));
    return {largest};
  }
};

template <Precision P>
struct RoundRecords {
  std::byte *out, *in;
  int length;
  double factor;

  PLAQOS_INLINE void operator()(int record) const {
    const SiteRecord<P> to(out, record, length);
    const SiteRecord<exact> from(in, record, length);
    for (int k = 0; k < length; ++k) to.set(k, static_cast<RealOf<P>>(factor * from[k]));
  }
};

}  // namespace

RecordField::RecordField(const Lattice& lattice, std::string label, int records, int length,
                         std::optional<double> bound)
    : lattice_(lattice),
      label_(std::move(label)),
      records_(records),
      length_(length),
      bound_(bound) {
  // Only the search for a bound uses records that nothing has written.
  copies_[static_cast<int>(exact)] =
      lattice.state().allocate(label_, 2 * bytes(exact), bound ? Memory::unfilled : Memory::device);
}

RecordField::RecordField(const RecordField& whole, const RankGroups& groups)
    : lattice_(groups.lattice()),
      label_(whole.label_),
      length_(whole.length_),
      bound_(whole.bound_) {
  const int site_records = whole.records_ / groups.whole().geometry.padded_half_volume();
  records_ = site_records * lattice_.state().geometry.padded_half_volume();
  copies_[static_cast<int>(exact)] =
      groups.whole().allocate(label_ + " of a group", 2 * bytes(exact));
  move_sites(groups, Towards::groups, groups.all_for_each(1),
             {Sites::all, site_records, stored_reals(exact, length_) / SiteRecord<exact>::per_word,
              sizeof(Word)},
             {whole.data(exact, 0), whole.bytes(exact)}, {data(exact, 0), bytes(exact)});
}

std::size_t RecordField::bytes(Precision precision) const {
  return std::size_t{1} * records_ * stored_reals(precision, length_) * real_bytes(precision);
}

double RecordField::fixed_scale() const {
  // The power of two stays in double precision, whose range is wider.
  int exponent = 0;
  const double mantissa = std::frexp(bound_.value_or(0), &exponent);
  return std::ldexp(double{fixed_scale_for(static_cast<float>(mantissa))}, exponent);
}

std::byte* RecordField::data(Precision precision, int parity) const {
  const Buffer& copy = copies_[static_cast<int>(precision)];
  if (copy.bytes() == 0) round_to(precision);
  return copy.data() + parity * bytes(precision);
}

void RecordField::round_to(Precision precision) const {
  const LatticeState& lattice = lattice_.state();
  std::byte* const in = copies_[static_cast<int>(exact)].data();
  double factor = 1;
  if (precision == Precision::fixed16) {
    if (!bound_) {
      bound_ = reduce<Combine::max, 1>(lattice, "plaqos::measure_records", 2 * records_,
                                       LargestTerms{in, length_})[0];
    }
    factor = std::isnormal(fixed_scale()) ? 1 / fixed_scale() : 0;
  }
  Buffer& copy = copies_[static_cast<int>(precision)];
  copy = lattice.allocate(label_ + " in lower precision", 2 * bytes(precision));
  with_precision(precision, [&]<Precision P>() {
    launch(lattice.queue, "plaqos::round_records", 2 * records_,
           RoundRecords<P>{copy.data(), in, length_, factor});
  });
  lattice.queue.wait("plaqos: round records, which a kernel on another queue may read next");
}

}  // namespace plaqos::detail
