#include <chrono>
#include <numeric>
#include <sstream>

#include "action.hpp"
#include "gauge_source.hpp"
#include "multigrid_flags.hpp"

namespace plaqos::app {
namespace {

const std::vector<std::pair<std::string, Solver>> solvers{{"auto", Solver::automatic},
                                                          {"cg", Solver::cg},
                                                          {"bicgstab", Solver::bicgstab},
                                                          {"gcr", Solver::gcr},
                                                          {"multigrid", Solver::multigrid}};

const std::vector<std::pair<std::string, SolvePrecision>> precisions{
    {"auto", SolvePrecision::automatic},
    {"double", SolvePrecision::double_only},
    {"double-single", SolvePrecision::double_single},
    {"double-half", SolvePrecision::double_half}};

std::string standing(int iterations, double residual) {
  std::ostringstream text;
  text.precision(2);
  text << "residual " << residual << " after " << iterations << " iterations";
  return text.str();
}

/// Of the propagator from the origin to itself, for the first flavour.
void add_traces(Report& report, const FermionField& source, const FermionField& solution) {
  const std::vector<std::complex<double>> diagonal = dot(source, solution);
  // gamma_5 is 1 on the first six sources, and -1 on the next six.
  const auto upper = std::reduce(diagonal.begin(), diagonal.begin() + 6);
  const auto lower = std::reduce(diagonal.begin() + 6, diagonal.begin() + 12);
  report.entries.emplace_back("trace_S00", upper + lower);
  report.entries.emplace_back("trace_gamma5_S00", upper - lower);
}

class Propagator final : public Command {
 public:
  std::string name() const override { return "propagator"; }
  std::string summary() const override {
    return "Solve for a point source at the origin and print the pion correlator";
  }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> own{
        {"--tol", &tolerance_, "Relative true residual of the full system (default: 1e-10)"},
        {"--max-iterations", &max_iterations_, "For each source (default: 50000)"},
        {"--solver", &solver_, "The method (default: auto)", names_of(solvers)},
        {"--precision", &precision_, "Of the iterations (default: auto)", names_of(precisions)},
        {"-o,--output", &output_, "Also save the propagator in this .npy file"}};
    return joined({gauge_.arguments(), action_.arguments(), own, multigrid_.arguments()});
  }

  Report run(const LatticeOptions& lattice_options) const override {
    action_.check();
    SolveOptions options = solve_options();
    const std::optional<MultigridOptions> multigrid = multigrid_.options(options.solver);
    if (output_) require_output(*output_, {gauge_.file()});
    ProgressLine progress;
    if (progress.is_visible()) {
      options.progress = [&](int iterations, double residual) {
        progress.show(standing(iterations, residual));
        return Progress::go_on;
      };
    }

    progress.show("setting up");
    const auto start = std::chrono::steady_clock::now();
    DiracOperator dirac = action_.build(gauge_.load(lattice_options));
    Report choices;
    if (multigrid) {
      const Multigrid prepared(dirac, *multigrid);
      choices = multigrid_choices(prepared.options());
      dirac = prepared;
    }
    dirac.lattice().queue().wait();
    const std::chrono::duration<double> setup = std::chrono::steady_clock::now() - start;

    const FermionField source = point_source(dirac, {0, 0, 0, 0});
    const SolveResult result = solve(dirac, source, options);
    const SolveReport& outcome = result.report;
    Report report{{{"dims_xyzt", dirac.lattice().extents()},
                   {"grid", dirac.lattice().grid()},
                   {"converged", outcome.converged},
                   {"true_residual", outcome.true_residual},
                   {"iterations", std::int64_t{outcome.iterations}},
                   {"setup_seconds", setup.count()},
                   {"solve_seconds", outcome.seconds},
                   {"correlator", time_slice_norm2(result.solution)}}};
    if (dirac.kind() != FermionKind::staggered) add_traces(report, source, result.solution);
    report.entries.insert(report.entries.end(), choices.entries.begin(), choices.entries.end());
    if (!outcome.converged) {
      report.failure = "not converged: " + std::string(describe(outcome.reason)) + " (" +
                       standing(outcome.iterations, outcome.true_residual) + ")";
      if (output_) report.failure += "; '" + *output_ + "' is not written";
    } else if (output_) {
      progress.show("writing");
      write_npy(*output_, result.solution);
    }
    return report;
  }

 private:
  SolveOptions solve_options() const {
    SolveOptions options{.solver = chosen(solvers, solver_),
                         .precision = chosen(precisions, precision_)};
    options.tolerance = tolerance_.value_or(options.tolerance);
    options.max_iterations = max_iterations_.value_or(options.max_iterations);
    if (options.tolerance <= 0 || options.tolerance >= 1)
      throw Error("--tol must lie between 0 and 1");
    if (options.max_iterations < 1) throw Error("--max-iterations must be at least 1");
    return options;
  }

  GaugeSource gauge_;
  Action action_;
  MultigridFlags multigrid_;
  std::optional<double> tolerance_;
  std::optional<int> max_iterations_;
  std::optional<std::string> solver_, precision_, output_;
};

}  // namespace

std::unique_ptr<Command> propagator_command() { return std::make_unique<Propagator>(); }

}  // namespace plaqos::app
