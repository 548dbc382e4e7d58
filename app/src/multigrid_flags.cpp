#include "multigrid_flags.hpp"

namespace plaqos::app {
namespace {

const std::vector<std::pair<std::string, CoarseForm>> forms{
    {"plain", CoarseForm::plain}, {"preconditioned", CoarseForm::preconditioned}};

const std::vector<std::pair<std::string, std::optional<Precision>>> precisions{
    {"auto", std::nullopt}, {"single", Precision::float32}, {"half", Precision::fixed16}};

bool is_given(const Argument& argument) {
  const auto holds_value = [](const auto* target) {
    if constexpr (requires { target->empty(); }) {
      return !target->empty();
    } else {
      return static_cast<bool>(*target);
    }
  };
  return std::visit(holds_value, argument.target);
}

}  // namespace

std::vector<Argument> MultigridFlags::arguments() {
  return {
      {"--mg-levels", &levels_, "Multigrid levels, the finest included (default: by the lattice)"},
      {"--mg-blocks", &blocks_, "X,Y,Z,T for each coarsening, finest first, as in 4,4,4,4,2,2,2,2"},
      {"--mg-vectors", &vectors_, "Test vectors for each coarsening, as in 24,32"},
      {"--mg-smoothing", &smoothing_, "Smoothing steps on each level but the coarsest"},
      {"--mg-tolerances", &tolerances_, "Relative residual of the solve on each coarse level"},
      {"--mg-iterations", &iterations_, "Most iterations of the solve on each coarse level"},
      {"--mg-setup-iterations", &setup_iterations_, "Rounds that improve the test vectors"},
      {"--mg-mu-factor", &mu_factor_, "The coarsest level takes this multiple of mu"},
      {"--mg-form", &form_, "The operator that is coarsened (default: plain)", names_of(forms)},
      {"--mg-precision", &precision_, "Of the coarse links (default: auto)", names_of(precisions)}};
}

std::optional<MultigridOptions> MultigridFlags::options(Solver solver) const {
  if (solver != Solver::multigrid) {
    MultigridFlags copy = *this;
    for (const Argument& argument : copy.arguments()) {
      if (is_given(argument)) throw Error(argument.name + " needs --solver multigrid");
    }
    return std::nullopt;
  }
  if (blocks_.size() % 4 != 0) throw Error("--mg-blocks needs four numbers for each coarsening");

  MultigridOptions options{.levels = levels_.value_or(0),
                           .setup_iterations = setup_iterations_,
                           .coarsest_mu_factor = mu_factor_,
                           .coarse_form = chosen(forms, form_),
                           .link_precision = chosen(precisions, precision_)};
  const auto step = [&](std::size_t k) -> Coarsening& {
    options.coarsenings.resize(std::max(options.coarsenings.size(), k + 1));
    return options.coarsenings[k];
  };
  const auto spread = [&](const auto& values, auto setting) {
    for (std::size_t k = 0; k < values.size(); ++k) step(k).*setting = values[k];
  };
  for (std::size_t i = 0; i < blocks_.size(); ++i) step(i / 4).block[i % 4] = blocks_[i];
  spread(vectors_, &Coarsening::test_vectors);
  spread(smoothing_, &Coarsening::smoothing_steps);
  spread(tolerances_, &Coarsening::tolerance);
  spread(iterations_, &Coarsening::max_iterations);
  return options;
}

Report multigrid_choices(const MultigridOptions& options) {
  std::string blocks, vectors;
  const auto append = [](std::string& list, int value) {
    list += (list.empty() ? "" : ",") + std::to_string(value);
  };
  for (const Coarsening& step : options.coarsenings) {
    for (const int width : step.block) append(blocks, width);
    append(vectors, step.test_vectors);
  }
  return {{{"mg_levels", std::int64_t{options.levels}},
           {"mg_blocks", blocks},
           {"mg_vectors", vectors}}};
}

}  // namespace plaqos::app
