#include <algorithm>
#include <chrono>
#include <filesystem>
#include <numeric>
#include <sstream>

#include "action.hpp"
#include "gauge_source.hpp"
#include "output.hpp"
#include "setup_flags.hpp"

namespace plaqos::app {
namespace {

const std::vector<std::pair<std::string, Solver>> solvers{
    {"auto", Solver::automatic},      {"cg", Solver::cg},
    {"bicgstab", Solver::bicgstab},   {"gcr", Solver::gcr},
    {"multigrid", Solver::multigrid}, {"deflated", Solver::deflated}};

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

/// Empty unless that is all that is amiss.
std::string worst_slice(const SolveReport& outcome, const SolveOptions& options) {
  if (outcome.converged || outcome.true_residual > options.tolerance) return "";
  std::ostringstream text;
  text.precision(2);
  text << ", but " << outcome.slice_residual << " on the worst time slice";
  return text.str();
}

/// Of the propagator from the source's site to itself, for the first flavour.
void add_traces(Report& report, const FermionField& source, const FermionField& solution) {
  const std::vector<std::complex<double>> diagonal = dot(source, solution);
  // gamma_5 is 1 on the first six sources, and -1 on the next six.
  const auto upper = std::reduce(diagonal.begin(), diagonal.begin() + 6);
  const auto lower = std::reduce(diagonal.begin() + 6, diagonal.begin() + 12);
  report.add("trace_S00", upper + lower);
  report.add("trace_gamma5_S00", upper - lower);
}

void require_inside(const Coordinates& origin, const Coordinates& extents) {
  for (int mu = 0; mu < 4; ++mu) {
    if (origin[mu] >= extents[mu]) {
      throw Error("--origin " + comma_list(origin) + " lies outside the lattice " +
                  comma_list(extents));
    }
  }
}

std::vector<double> correlator_from(int slice, const FermionField& solution) {
  std::vector<double> correlator = time_slice_norm2(solution);
  std::rotate(correlator.begin(), correlator.begin() + slice, correlator.end());
  return correlator;
}

class Propagator final : public Command {
 public:
  std::string name() const override { return "propagator"; }
  std::string summary() const override {
    return "Solve for a point source and print the pion correlator";
  }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> own{
        Argument{"--origin", &origin_,
                 "The source's site X,Y,Z,T; the correlator starts on its slice (default: 0,0,0,0)"}
            .within(0, 16383),
        {"--tol", &tolerance_, "Relative true residual of the full system (default: 1e-10)"},
        {"--max-iterations", &max_iterations_, "For each source (default: 50000)"},
        {"--solver", &solver_, "The method (default: auto)", names_of(solvers)},
        {"--precision", &precision_, "Of the iterations (default: auto)", names_of(precisions)},
        memory_.argument(),
        {"-o,--output", &output_, "Also save the propagator in this .npy file"}};
    return joined({gauge_.arguments(), action_.arguments(), own, setup_.arguments()});
  }

  Report run(const Job& job) const override {
    action_.check();
    gauge_.check();
    SolveOptions options = solve_options();
    setup_.check(options.solver);
    auto [output, setup_output] = checked_outputs(job);

    Report report;
    const auto start = std::chrono::steady_clock::now();
    const DiracOperator dirac =
        setup_.prepare(build_operator(job, report, output), options, setup_output, job, report);
    dirac.lattice().queue().wait();
    const std::chrono::duration<double> setup = std::chrono::steady_clock::now() - start;

    job.log.stage("solving");
    if (job.log.is_on()) {
      options.progress = [&](int iterations, double residual) {
        job.log.progress(standing(iterations, residual));
        return Progress::go_on;
      };
    }
    // A call in each iteration would slow a small one.
    options.progress_every = options.solver == Solver::multigrid ? 1 : 16;
    const FermionField source = point_source(dirac, origin());
    SolveResult result = solve(dirac, source, options);
    const SolveReport& outcome = result.report;
    const std::string ending =
        standing(outcome.iterations, outcome.true_residual) + worst_slice(outcome, options);
    job.log.stage("the solve ended with " + ending);

    report.add("converged", outcome.converged);
    report.add("true_residual", outcome.true_residual);
    report.add("slice_residual", outcome.slice_residual);
    report.add("solver", name_of(solvers, outcome.solver));
    if (outcome.modes > 0) report.add("modes", outcome.modes);
    report.add("iterations", outcome.iterations);
    report.add("setup_seconds", setup.count() + outcome.setup_seconds);
    report.add("solve_seconds", outcome.seconds - outcome.setup_seconds);
    report.add("correlator", correlator_from(origin()[3], result.solution));
    if (dirac.kind() != FermionKind::staggered) add_traces(report, source, result.solution);
    record(report, options);
    if (!outcome.converged) {
      report.failure =
          "not converged: " + std::string(describe(outcome.reason)) + " (" + ending + ")";
      if (output_) report.failure += "; '" + *output_ + "' is not written";
    } else if (output) {
      report.save = [first = npy_writer(*output, std::move(result.solution), job.log),
                     second = report.save] {
        first();
        if (second) second();
      };
    }
    return report;
  }

 private:
  Coordinates origin() const { return origin_.value_or(Coordinates{}); }

  /// Those of the propagator and of the set-up.
  std::array<std::optional<Destination>, 2> checked_outputs(const Job& job) const {
    const auto checked = [&](const std::optional<std::string>& path) -> std::optional<Destination> {
      if (!path) return std::nullopt;
      return checked_output(*path, {gauge_.file(), setup_.input()}, job);
    };
    std::array outputs{checked(output_), checked(setup_.output())};
    const auto resolved = [](const std::string& path) {
      return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    };
    if (output_ && setup_.output() && resolved(*output_) == resolved(*setup_.output()))
      throw Error("--output and --save-setup name the same file");
    return outputs;
  }

  /// The checks that need the lattice come first.
  DiracOperator build_operator(const Job& job, Report& report,
                               std::optional<Destination>& output) const {
    const GaugeField gauge = gauge_.load(job, report, [&](const Lattice& lattice) {
      require_inside(origin(), lattice.extents());
      action_.check_source(origin(), lattice.extents());
      const FieldShape shape{.kind = action_.kind(), .sources = 3 * components_of(action_.kind())};
      if (output) output->reserve(npy_file_bytes(lattice, shape));
      report.lattice = lattice;
      report.add("dims_xyzt", lattice.extents());
      report.add("grid", lattice.grid());
    });
    job.log.stage("building the operator");
    return action_.build(gauge);
  }

  void record(Report& report, const SolveOptions& options) const {
    action_.record(report);
    report.input("origin", origin());
    report.input("tol", options.tolerance);
    report.input("max_iterations", options.max_iterations);
    report.input("solver", chosen_name(solvers, solver_));
    report.input("precision", chosen_name(precisions, precision_));
    memory_.record(report);
    report.input("output", or_null(output_));
  }

  SolveOptions solve_options() const {
    SolveOptions options{.solver = chosen(solvers, solver_),
                         .precision = chosen(precisions, precision_),
                         .most_bytes = memory_.bytes()};
    options.tolerance = tolerance_.value_or(options.tolerance);
    options.max_iterations = max_iterations_.value_or(options.max_iterations);
    if (options.tolerance <= 0 || options.tolerance >= 1)
      throw Error("--tol must lie between 0 and 1");
    if (options.max_iterations < 1) throw Error("--max-iterations must be at least 1");
    if (options.solver == Solver::multigrid && action_.kind() == FermionKind::staggered) {
      throw Error(
          "--solver multigrid takes the Wilson, clover and twisted-clover actions, not a staggered "
          "one");
    }
    return options;
  }

  GaugeSource gauge_;
  Action action_;
  SetupFlags setup_;
  MemoryLimit memory_;
  std::optional<Coordinates> origin_;
  std::optional<double> tolerance_;
  std::optional<int> max_iterations_;
  std::optional<std::string> solver_, precision_, output_;
};

}  // namespace

std::unique_ptr<Command> propagator_command() { return std::make_unique<Propagator>(); }

}  // namespace plaqos::app
