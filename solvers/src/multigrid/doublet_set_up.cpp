#include "doublet_set_up.hpp"

#include "flavours.hpp"

namespace plaqos::detail {
namespace {

std::shared_ptr<const WilsonDirac> with_opposite_mu(const WilsonDirac& dirac) {
  WilsonOptions options = dirac.options();
  options.mu = -options.mu;
  return std::make_shared<WilsonDirac>(dirac, options);
}

class CycleOnEachFlavour final : public LinearOperator {
 public:
  CycleOnEachFlavour(const Hierarchy& upper, const Hierarchy& lower, int sources)
      : source_(upper.levels()[0].op->shape().make_field("flavour source", sources, Sites::even)),
        result_("flavour result", source_.span, Precision::float32),
        cycles_{upper.make_inverse(source_.span), lower.make_inverse(source_.span)} {}

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    const FieldSpan source = source_.span.standing_for(in), result = result_.span.standing_for(in);
    for (const int flavour : {0, 1}) {
      copy_flavour(source, in, flavour);
      cycles_[flavour]->apply(result, source, dagger);
      copy_flavour(out, result, flavour);
    }
  }

 private:
  FieldStorage source_, result_;
  std::array<std::unique_ptr<LinearOperator>, 2> cycles_;
};

}  // namespace

DoubletSetUp::DoubletSetUp(std::shared_ptr<const Hierarchy> upper)
    : upper_(std::move(upper)), lower_(with_opposite_mu(upper_->dirac()), *upper_) {}

std::unique_ptr<LinearOperator> DoubletSetUp::make_inverse(const FieldSpan& model) const {
  return std::make_unique<CycleOnEachFlavour>(*upper_, lower_, model.sources);
}

}  // namespace plaqos::detail
