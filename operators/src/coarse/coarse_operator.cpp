#include "coarse_kernels.hpp"

namespace plaqos::detail {

CoarseOperator::CoarseOperator(std::shared_ptr<const CoarseLinks> links, const SiteShift& shift)
    : links_(std::move(links)),
      site_terms_(
          links_->shape.lattice->allocate("shifted site terms", links_->site_terms.bytes())),
      inverses_(links_->shape.lattice->allocate("coarse inverses", site_terms_.bytes())) {
  invert_site_terms(site_terms_, inverses_, *links_, shift);
}

void CoarseOperator::hop(const LevelSpan& out, double a, const LevelSpan& in, double b,
                         const LevelSpan& y) const {
  coarse_hop(*links_, {out, in, 0, 8, &inverses_, a, b, y});
}

void CoarseOperator::apply_site_term(Power power, const LevelSpan& out, const LevelSpan& in) const {
  for (int part = in.first_part; part < in.first_part + in.parts; ++part) {
    coarse_hop(*links_, {.out = out.on(part),
                         .in = in.on(part),
                         .site_matrices = power == Power::term ? &site_terms_ : &inverses_});
  }
}

void CoarseOperator::for_each_hop_term(const LevelSpan& in, const Work& work,
                                       const HopVisitor& visit) const {
  for (int hop = 0; hop < 8; ++hop) {
    for (int part = 0; part < in.parts; ++part) {
      coarse_hop(*links_, {work[0].on(part), in.on(shape().other(part)), hop, 1});
    }
    visit(hop, work[0]);
  }
}

void CoarseOperator::reserve(const LevelSpan& model) const {
  if (links_->stencil.ghost_sites() > 0) links_->stencil.exchange(model.sources);
}

}  // namespace plaqos::detail
