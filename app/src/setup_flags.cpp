#include "setup_flags.hpp"

namespace plaqos::app {

std::vector<Argument> SetupFlags::arguments() {
  const std::vector<Argument> own{
      Argument{"--modes", &modes_, "Deflate so many modes (default: as many as suit the sources)"}
          .within(1, HUGE_VAL),
      {"--setup", &input_, "Use the modes or the multigrid set-up saved in this file"},
      {"--save-setup", &output_, "Save those of --modes or --solver multigrid in this file"}};
  return joined({own, multigrid_.arguments()});
}

void SetupFlags::check(Solver solver) const {
  const bool may_deflate = solver == Solver::automatic || solver == Solver::deflated;
  if (modes_ && !may_deflate) throw Error("--modes needs --solver deflated");
  if (output_ && (input_ || !(modes_ || solver == Solver::multigrid)))
    throw Error("--save-setup needs --modes or --solver multigrid, and no --setup");
  if (!input_) return (void)multigrid_.options(solver);
  if (!may_deflate && solver != Solver::multigrid)
    throw Error("--setup needs --solver auto, deflated or multigrid");
  if (const auto flag = multigrid_.first_given()) throw Error(*flag + " does not go with --setup");
}

Solver SetupFlags::kind(Solver solver, const Lattice& lattice) const {
  if (modes_ || solver == Solver::multigrid) return modes_ ? Solver::deflated : solver;
  if (!input_) return Solver::automatic;
  return solver == Solver::deflated || holds_modes(*input_, lattice) ? Solver::deflated
                                                                     : Solver::multigrid;
}

DiracOperator SetupFlags::prepare(const DiracOperator& dirac, const SolveOptions& options,
                                  const std::optional<Destination>& output, const Job& job,
                                  Report& report) const {
  report.input("modes", or_null(modes_));
  report.input("setup", or_null(input_));
  report.input("save_setup", or_null(output_));
  const Solver solver = kind(options.solver, dirac.lattice());
  if (solver == Solver::automatic) return dirac;

  if (solver == Solver::multigrid) {
    job.log.stage("setting up multigrid");
    const Multigrid prepared = input_ ? read_multigrid(*input_, dirac)
                                      : Multigrid(dirac, multigrid_.options(solver).value());
    multigrid_.record(report, prepared.options());
    if (output) report.save = [prepared, to = *output]() mutable { write_multigrid(to, prepared); };
    return prepared;
  }
  job.log.stage(input_ ? "reading the modes" : "finding the modes");
  const Modes modes =
      input_ ? read_modes(*input_, dirac)
             : lowest_modes(dirac, modes_.value(),
                            {.form = ModeForm::even_odd, .most_bytes = options.most_bytes});
  if (modes_ && *modes_ != modes.count()) {
    throw Error("'" + input_.value() + "' holds " + std::to_string(modes.count()) +
                " modes, not the " + std::to_string(*modes_) + " of --modes");
  }
  if (output) report.save = [modes, to = *output]() mutable { write_modes(to, modes); };
  return Deflated(dirac, modes);
}

}  // namespace plaqos::app
