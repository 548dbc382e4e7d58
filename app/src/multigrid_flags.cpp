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
      Argument{"--mg-levels", &levels_,
               "Multigrid levels, the finest included (default: by the lattice)"}
          .within(0, 8),
      Argument{"--mg-blocks", &blocks_,
               "X,Y,Z,T for each coarsening, finest first, as in 4,4,4,4,2,2,2,2"}
          .within(0, 16384),
      Argument{"--mg-vectors", &vectors_, "Test vectors for each coarsening, as in 24,32"}.within(
          0, HUGE_VAL),
      Argument{"--mg-smoothing", &smoothing_, "Smoothing steps on each level but the coarsest"}
          .within(0, 32),
      Argument{"--mg-tolerances", &tolerances_,
               "Relative residual of the solve on each coarse level"}
          .within(0, 1),
      Argument{"--mg-iterations", &iterations_, "Most iterations of the solve on each coarse level"}
          .within(0, 1000),
      Argument{"--mg-setup-iterations", &setup_iterations_, "Rounds that improve the test vectors"}
          .within(0, HUGE_VAL),
      Argument{"--mg-mu-factor", &mu_factor_, "The coarsest level takes this multiple of mu"}
          .within(1, 1e6),
      {"--mg-form", &form_, "The operator that is coarsened (default: plain)", names_of(forms)},
      {"--mg-precision", &precision_,
       "Of the coarse links, the smoother and the transfer (default: auto)", names_of(precisions)}};
}

std::optional<std::string> MultigridFlags::first_given() const {
  MultigridFlags copy = *this;
  for (const Argument& argument : copy.arguments()) {
    if (is_given(argument)) return argument.name;
  }
  return std::nullopt;
}

std::optional<MultigridOptions> MultigridFlags::options(Solver solver) const {
  if (solver != Solver::multigrid) {
    if (const auto flag = first_given()) throw Error(*flag + " needs --solver multigrid");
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

void MultigridFlags::record(Report& report, const MultigridOptions& filled_in) const {
  std::vector<int> blocks, vectors, smoothing, iterations;
  std::vector<double> tolerances;
  for (const Coarsening& step : filled_in.coarsenings) {
    blocks.insert(blocks.end(), step.block.begin(), step.block.end());
    vectors.push_back(step.test_vectors);
    smoothing.push_back(step.smoothing_steps);
    tolerances.push_back(step.tolerance);
    iterations.push_back(step.max_iterations);
  }
  report.add("mg_levels", filled_in.levels);
  report.add("mg_blocks", comma_list(blocks));
  report.add("mg_vectors", comma_list(vectors));
  report.input("mg_levels", filled_in.levels);
  report.input("mg_blocks", blocks);
  report.input("mg_vectors", vectors);
  report.input("mg_smoothing", smoothing);
  report.input("mg_tolerances", tolerances);
  report.input("mg_iterations", iterations);
  report.input("mg_setup_iterations", or_null(filled_in.setup_iterations));
  report.input("mg_mu_factor", or_null(filled_in.coarsest_mu_factor));
  report.input("mg_form", name_of(forms, filled_in.coarse_form));
  report.input("mg_precision", chosen_name(precisions, precision_));
}

}  // namespace plaqos::app
