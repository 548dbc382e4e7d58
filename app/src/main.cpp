#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>

#include "command.hpp"

namespace plaqos::app {
namespace {

enum ExitStatus { done = 0, not_converged = 1, bad_input = 2 };

/// Decimal only: CLI11's own conversion reads 010 as eight and lets NaN through.
template <class Number>
Number number_from(const std::string& flag, const std::string& text) {
  const std::string digits = CLI::detail::trim_copy(text);
  const char* end = digits.data() + digits.size();
  Number value{};
  const auto result = std::from_chars(
      digits.data() + (digits.starts_with('+') && !digits.starts_with("+-") ? 1 : 0), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(static_cast<double>(value))) {
    const char* wanted = std::is_floating_point_v<Number> ? "a finite number"
                         : std::is_signed_v<Number>       ? "a whole number below 2^31"
                                                          : "a whole number from 0 to 2^64 - 1";
    throw Error(flag + " needs " + wanted + ", not '" + text + "'");
  }
  return value;
}

template <class Number>
std::vector<Number> numbers_from(const std::string& flag, const std::string& text) {
  std::vector<Number> numbers;
  // The extra comma makes a trailing one show as an empty item.
  for (const std::string& item : CLI::detail::split(text + ',', ',')) {
    numbers.push_back(number_from<Number>(flag, item));
  }
  return numbers;
}

template <class T>
void store(const std::string& flag, const std::string& text, T& target) {
  if constexpr (std::is_same_v<T, std::optional<std::string>>) {
    target = text;
  } else if constexpr (std::is_same_v<T, std::vector<int>> ||
                       std::is_same_v<T, std::vector<double>>) {
    target = numbers_from<typename T::value_type>(flag, text);
  } else if constexpr (std::is_same_v<T, std::optional<Coordinates>>) {
    const std::vector<int> x = numbers_from<int>(
        flag, CLI::detail::find_and_replace(CLI::detail::to_lower(text), "x", ","));
    if (x.size() != 4) throw Error(flag + " needs four numbers X,Y,Z,T, not '" + text + "'");
    target = {x[0], x[1], x[2], x[3]};
  } else {
    target = number_from<typename T::value_type>(flag, text);
  }
}

void add_argument(CLI::App& parser, const Argument& argument) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      parser.add_flag(argument.name, *target, argument.help);
    } else {
      const auto on_value = [flag = argument.name, target](const std::string& text) {
        store(flag, text, *target);
      };
      CLI::Option* option =
          parser.add_option_function<std::string>(argument.name, on_value, argument.help);
      option->required(argument.need == Need::required)->type_name("VALUE");
      if (!argument.choices.empty()) option->check(CLI::IsMember(argument.choices));
    }
  };
  std::visit(add, argument.target);
}

/// What every subcommand takes.
struct CommonArguments {
  static inline const std::vector<std::pair<std::string, Transport>> transports{
      {"auto", Transport::automatic}, {"direct", Transport::direct}, {"staged", Transport::staged}};

  bool json = false;
  std::optional<Coordinates> grid;
  std::optional<std::string> transport, force_halo;

  std::vector<Argument> arguments() {
    return {
        {"--json", &json, "Print one JSON object"},
        {"--grid", &grid, "Ranks in each direction, X,Y,Z,T (default: the least surface)"},
        {"--transport", &transport, "How halos reach MPI (default: ask MPI)", names_of(transports)},
        {"--force-halo", &force_halo,
         "Directions that take the halo path even on one rank, such as zt"}};
  }

  LatticeOptions lattice_options() const {
    LatticeOptions options{.grid = grid, .transport = chosen(transports, transport)};
    for (const char direction : force_halo.value_or("")) {
      const std::size_t mu = std::string_view("xyzt").find(direction);
      if (mu >= 4) throw Error("--force-halo needs letters out of xyzt, not '" + *force_halo + "'");
      options.force_halo.at(mu) = true;
    }
    return options;
  }
};

void complain(const std::string& message) {
  if (is_first_rank()) std::cerr << "plaqos: " << message << '\n';
}

int print(const Report& report, bool json) {
  if (is_first_rank()) {
    std::cout << (json ? report.json() : report.table()) << std::flush;
    if (!std::cout) throw Error("cannot write to standard output");
  }
  if (report.failure.empty()) return done;
  complain(report.failure);
  return not_converged;
}

int run(int argc, char** argv) {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(propagator_command());
  commands.push_back(force_command());
  commands.push_back(gauge_command());
  commands.push_back(convert_command());
  commands.push_back(generate_command());

  CLI::App parser("Lattice QCD on Kokkos", "plaqos");
  parser.set_version_flag("--version", PLAQOS_VERSION);
  parser.require_subcommand(0, 1);
  CommonArguments common;
  for (const auto& command : commands) {
    CLI::App& own = *parser.add_subcommand(command->name(), command->summary());
    for (const Argument& argument : command->arguments()) add_argument(own, argument);
    for (const Argument& argument : common.arguments()) add_argument(own, argument);
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return is_first_rank() ? parser.exit(help_or_version) : done;
  }
  for (const auto& command : commands) {
    if (parser.got_subcommand(command->name())) {
      return print(command->run(common.lattice_options()), common.json);
    }
  }
  throw Error("a subcommand is needed; plaqos --help lists them");
}

}  // namespace
}  // namespace plaqos::app

int main(int argc, char** argv) try {
  const plaqos::Runtime runtime(argc, argv);
  try {
    return plaqos::app::run(argc, argv);
  } catch (const std::exception& error) {
    plaqos::app::complain(error.what());
    return plaqos::app::bad_input;
  }
} catch (const std::exception& error) {
  std::cerr << "plaqos: cannot start: " << error.what() << '\n';
  return plaqos::app::bad_input;
}
