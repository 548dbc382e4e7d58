#include <csignal>
#include <iostream>

#include "parser.hpp"
#include "ranks.hpp"

namespace plaqos::app {
namespace {

enum ExitStatus { done = 0, not_converged = 1, bad_input = 2 };

/// What every subcommand takes.
struct CommonArguments {
  static inline const std::vector<std::pair<std::string, Transport>> transports{
      {"auto", Transport::automatic}, {"direct", Transport::direct}, {"staged", Transport::staged}};

  bool json = false, overwrite = false, quiet = false;
  std::optional<Coordinates> grid;
  std::optional<std::string> transport, force_halo;

  std::vector<Argument> arguments() {
    return {
        {"--json", &json, "Print one JSON object"},
        {"--overwrite", &overwrite, "Let an output replace a file that exists"},
        {"--quiet", &quiet, "Show and log no progress"},
        {"--grid", &grid, "Ranks in each direction, X,Y,Z,T (default: by node)"},
        {"--transport", &transport, "How halos reach MPI (default: ask MPI)", names_of(transports)},
        {"--force-halo", &force_halo,
         "Directions that take the halo path even on one rank, such as zt"}};
  }

  LatticeOptions lattice_options() const {
    LatticeOptions options{.grid = grid, .transport = chosen(transports, transport)};
    for (const char direction : lower_case(force_halo.value_or(""))) {
      const std::size_t mu = std::string_view("xyzt").find(direction);
      if (mu >= 4) throw Error("--force-halo needs letters out of xyzt, not '" + *force_halo + "'");
      options.force_halo.at(mu) = true;
    }
    return options;
  }

  /// The keys that every subcommand's JSON has.
  void record(Report& report) const {
    const std::optional<Lattice>& lattice = report.lattice;
    report.details.emplace_back("version", PLAQOS_VERSION);
    const std::optional<Transport> used = lattice ? lattice->transport() : std::nullopt;
    report.details.emplace_back("transport", used ? name_of(transports, *used) : "none");
    report.input("grid", or_null(lattice ? lattice->grid() : grid));
    report.input("transport", chosen_name(transports, transport));
    report.input("force_halo", force_halo.value_or(""));
    report.input("overwrite", overwrite);
    report.input("quiet", quiet);
  }
};

ExitStatus print_and_save(const Report& report, bool json) {
  if (is_first_rank()) std::cout << (json ? report.json() : report.table()) << std::flush;
  if (report.save) report.save();
  if (!std::cout) throw Error("cannot write to standard output");
  if (report.failure.empty()) return done;
  if (is_first_rank()) std::cerr << "plaqos: " + report.failure + '\n';
  return report.met_bad_input ? bad_input : not_converged;
}

ExitStatus run(const std::vector<std::string>& words) {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(propagator_command());
  commands.push_back(measure_command());
  commands.push_back(eigen_command());
  commands.push_back(force_command());
  commands.push_back(gauge_command());
  commands.push_back(smear_command());
  commands.push_back(flow_command());
  commands.push_back(gaugefix_command());
  commands.push_back(convert_command());
  commands.push_back(generate_command());
  commands.push_back(hmc_command());
  commands.push_back(check_command());
  CommonArguments common;
  const Command* command = parse(words, commands, common.arguments());
  if (command == nullptr) return done;

  Log log(common.quiet ? Verbosity::quiet : Verbosity::normal);
  Report report =
      command->run({common.lattice_options(),
                    common.overwrite ? OnExisting::replace : OnExisting::refuse, log, common.json});
  log.end_stage();
  report.input("subcommand", command->name());
  common.record(report);
  return print_and_save(report, common.json);
}

ExitStatus run_on_all_ranks(const std::vector<std::string>& words) {
  if (any_rank_failed(argument_difference(words))) return bad_input;
  ExitStatus status = done;
  std::optional<std::string> failure;
  try {
    status = run(words);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  return any_rank_failed(failure) ? bad_input : status;
}

}  // namespace
}  // namespace plaqos::app

int main(int argc, char** argv) try {
  const plaqos::Runtime runtime(argc, argv);
  // A closed pipe or a file too large is then a failed write, which loses no other output.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return plaqos::app::run_on_all_ranks({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "plaqos: cannot start: " << error.what() << '\n';
  return plaqos::app::bad_input;
}
