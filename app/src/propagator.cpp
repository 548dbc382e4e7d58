#include <algorithm>
#include <chrono>
#include <filesystem>
#include <numeric>

#include "action.hpp"
#include "gauge_source.hpp"
#include "output.hpp"
#include "ranks.hpp"
#include "setup_flags.hpp"
#include "solve_flags.hpp"

namespace plaqos::app {
namespace {

/// Of the propagator from the source's site to itself, for the first flavour.
void add_traces(Report& report, const FermionField& source, const FermionField& solution) {
  const std::vector<std::complex<double>> diagonal = dot(source, solution);
  // gamma_5 is 1 on the first six sources, and -1 on the next six.
  const auto upper = std::reduce(diagonal.begin(), diagonal.begin() + 6);
  const auto lower = std::reduce(diagonal.begin() + 6, diagonal.begin() + 12);
  report.add("trace_S00", upper + lower);
  report.add("trace_gamma5_S00", upper - lower);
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
    const Argument origin =
        Argument{"--origin", &origin_,
                 "The source's site X,Y,Z,T; the correlator starts on its slice (default: 0,0,0,0)"}
            .within(0, 16383);
    const Argument output{"-o,--output", &output_, "Also save the propagator in this .npy file"};
    const Argument groups =
        Argument{"--ranks-per-lattice", &ranks_per_lattice_,
                 "Groups of so many ranks take a share of the sources each (default: all ranks)"}
            .within(1, HUGE_VAL);
    return joined({gauge_.arguments(),
                   action_.arguments(),
                   {origin},
                   solve_.arguments(),
                   {groups, memory_.argument(), output},
                   setup_.arguments()});
  }

  Report run(const Job& job) const override {
    action_.check();
    gauge_.check();
    SolveOptions options = solve_.options(action_.kind());
    options.most_bytes = memory_.bytes();
    options.ranks_per_lattice = group_size(ranks_per_lattice_);
    setup_.check(options.solver);
    auto [output, setup_output] = checked_outputs(job);

    Report report;
    const auto start = std::chrono::steady_clock::now();
    const DiracOperator dirac =
        setup_.prepare(build_operator(job, report, output), options, setup_output, job, report);
    dirac.lattice().queue().wait();
    const std::chrono::duration<double> setup = std::chrono::steady_clock::now() - start;

    job.log.stage("solving");
    show_progress(options, job.log);
    const FermionField source = point_source(dirac, origin());
    SolveResult result = solve(dirac, source, options);
    const SolveReport& outcome = result.report;
    job.log.stage("the solve ended with " + ending_of(outcome, options));

    add_outcome(report, outcome);
    report.add("setup_seconds", setup.count() + outcome.setup_seconds);
    report.add("solve_seconds", outcome.seconds - outcome.setup_seconds);
    report.add("correlator", correlator_from(origin()[3], result.solution));
    if (dirac.kind() != FermionKind::staggered) add_traces(report, source, result.solution);
    record(report);
    if (!outcome.converged) {
      report.failure = failure_of(outcome, options);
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

  void record(Report& report) const {
    action_.record(report);
    report.input("origin", origin());
    solve_.record(report);
    report.input("ranks_per_lattice", group_size(ranks_per_lattice_));
    memory_.record(report);
    report.input("output", or_null(output_));
  }

  GaugeSource gauge_;
  Action action_;
  SolveFlags solve_;
  SetupFlags setup_;
  MemoryLimit memory_;
  std::optional<Coordinates> origin_;
  std::optional<int> ranks_per_lattice_;
  std::optional<std::string> output_;
};

}  // namespace

std::unique_ptr<Command> propagator_command() { return std::make_unique<Propagator>(); }

}  // namespace plaqos::app
