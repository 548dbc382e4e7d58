#include "coarse_kernels.hpp"

namespace plaqos::detail {

CoarseOperator::CoarseOperator(std::shared_ptr<const CoarseLinks> links, const SiteShift& shift)
    : links_(std::move(links)) {
  const std::size_t bytes = links_->site_terms.bytes();
  site_terms_ = {1, links_->shape.lattice->allocate("shifted site terms", bytes)};
  inverses_ = {1, links_->shape.lattice->allocate("coarse inverses", bytes)};
  invert_site_terms(site_terms_.numbers, inverses_.numbers, *links_, shift);
  divided_hops_ = divide_hops(inverses_.numbers, *links_);
}

void CoarseOperator::hop(const FieldSpan& out, std::complex<double> a, const FieldSpan& in,
                         const AddedField& y, const AddedField& z, InChain place) const {
  coarse_hop(
      *links_,
      {.out = out, .in = in, .matrices = divided_hops_, .a = a, .y = y, .z = z, .place = place});
}

void CoarseOperator::apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const {
  for (const Sites part : parities_in(in.sites)) {
    coarse_hop(*links_,
               {out.on(part), in.on(part), power == Power::term ? site_terms_ : inverses_});
  }
}

void CoarseOperator::hop_term(const FieldSpan& out, const FieldSpan& in, int hop,
                              const Coordinates& /*block*/) const {
  const CoarseMatrices hops{8, links_->hops};
  for (const Sites part : parities_in(in.sites)) {
    coarse_hop(*links_, {out.on(part), in.on(shape().other(part)), hops, hop, 1});
  }
}

void CoarseOperator::reserve(const FieldSpan& model) const {
  links_->stencil.zone().reserve(static_cast<int>(sizeof(Single)) * model.sources *
                                 model.site_numbers);
}

}  // namespace plaqos::detail
