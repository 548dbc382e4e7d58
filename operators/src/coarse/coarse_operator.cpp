#include "coarse_kernels.hpp"

namespace plaqos::detail {

CoarseOperator::CoarseOperator(std::shared_ptr<const CoarseLinks> links, const SiteShift& shift)
    : links_(std::move(links)),
      site_terms_(
          links_->shape.lattice->allocate("shifted site terms", links_->site_terms.bytes())),
      inverses_(links_->shape.lattice->allocate("coarse inverses", site_terms_.bytes())) {
  invert_site_terms(site_terms_, inverses_, *links_, shift);
}

void CoarseOperator::hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
                         const FieldSpan& y) const {
  coarse_hop(*links_, {out, in, 0, 8, &inverses_, a, b, y});
}

void CoarseOperator::apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const {
  for (const Sites part : parities_in(in.sites)) {
    coarse_hop(*links_, {.out = out.on(part),
                         .in = in.on(part),
                         .site_matrices = power == Power::term ? &site_terms_ : &inverses_});
  }
}

void CoarseOperator::for_each_hop_term(const FieldSpan& in, const Work& work,
                                       const HopVisitor& visit) const {
  for (int hop = 0; hop < 8; ++hop) {
    for (const Sites part : parities_in(in.sites)) {
      coarse_hop(*links_, {work[0].on(part), in.on(shape().other(part)), hop, 1});
    }
    visit(hop, work[0]);
  }
}

void CoarseOperator::reserve(const FieldSpan& model) const {
  links_->stencil.zone().reserve(static_cast<int>(sizeof(Single)) * model.sources *
                                 model.site_numbers);
}

}  // namespace plaqos::detail
