#pragma once

#include <algorithm>
#include <cctype>
#include <cmath>
#include <optional>
#include <plaqos/plaqos.hpp>
#include <string>
#include <variant>
#include <vector>

#include "log.hpp"
#include "report.hpp"

namespace plaqos::app {

enum class Need { optional, required };

/// For each number of an argument, so that a wrong one is refused before any file is read.
struct Range {
  double least = -HUGE_VAL, most = HUGE_VAL;
};

/// A flag, or a positional argument if its name has no dash. Its target stays empty unless it is
/// given. Numbers must be finite, and a list has commas between them. A positional list of texts
/// takes all the words that are left.
struct Argument {
  using Target =
      std::variant<bool*, std::optional<int>*, std::optional<std::uint64_t>*,
                   std::optional<double>*, std::optional<std::string>*, std::optional<Coordinates>*,
                   std::vector<int>*, std::vector<double>*, std::vector<std::string>*>;
  std::string name;
  Target target;
  std::string help;
  std::vector<std::string> choices{};
  Need need = Need::optional;
  Range range{};

  Argument within(double least, double most) && {
    range = {least, most};
    return std::move(*this);
  }
};

inline std::vector<Argument> joined(std::initializer_list<std::vector<Argument>> lists) {
  std::vector<Argument> all;
  for (const std::vector<Argument>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

/// What every subcommand is given.
struct Job {
  LatticeOptions lattice;
  OnExisting on_existing;
  Log& log;
  bool prints_json = false;
  /// The ranks that read and write its files.
  MPI_Comm comm = MPI_COMM_WORLD;
};

/// A subcommand. It describes its arguments as data, so that only parser.cpp compiles the parser.
class Command {
 public:
  virtual ~Command() = default;
  virtual std::string name() const = 0;
  virtual std::string summary() const = 0;
  virtual std::vector<Argument> arguments() = 0;

  /// Collective. Throws plaqos::Error on bad input.
  virtual Report run(const Job& job) const = 0;
};

std::unique_ptr<Command> propagator_command();
std::unique_ptr<Command> measure_command();
std::unique_ptr<Command> eigen_command();
std::unique_ptr<Command> force_command();
std::unique_ptr<Command> gauge_command();
std::unique_ptr<Command> smear_command();
std::unique_ptr<Command> flow_command();
std::unique_ptr<Command> gaugefix_command();
std::unique_ptr<Command> convert_command();
std::unique_ptr<Command> generate_command();
std::unique_ptr<Command> hmc_command();
std::unique_ptr<Command> check_command();

/// The flag --memory.
class MemoryLimit {
 public:
  Argument argument() {
    return Argument{"--memory", &gigabytes_,
                    "The most GB of work space on each rank (default: what is free)"}
        .within(1e-6, 1e6);
  }
  std::optional<double> bytes() const {
    return gigabytes_ ? std::optional(*gigabytes_ * 1e9) : std::nullopt;
  }
  void record(Report& report) const { report.input("memory", or_null(gigabytes_)); }

 private:
  std::optional<double> gigabytes_;
};

/// The names in a table of choices.
template <class T>
std::vector<std::string> names_of(const std::vector<std::pair<std::string, T>>& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& entry : table) names.push_back(entry.first);
  return names;
}

/// The name that a table has for a value.
template <class T>
std::string name_of(const std::vector<std::pair<std::string, T>>& table, const T& value) {
  return std::ranges::find(table, value, &std::pair<std::string, T>::second)->first;
}

/// What a table gives for the name chosen; its first entry is the default.
template <class T>
T chosen(const std::vector<std::pair<std::string, T>>& table,
         const std::optional<std::string>& name) {
  for (const auto& entry : table) {
    if (entry.first == name) return entry.second;
  }
  return table.front().second;
}

template <class T>
std::string chosen_name(const std::vector<std::pair<std::string, T>>& table,
                        const std::optional<std::string>& name) {
  return name.value_or(table.front().first);
}

/// As a flag takes them.
inline std::string comma_list(std::span<const int> numbers) {
  std::string list;
  for (const int number : numbers) list += (list.empty() ? "" : ",") + std::to_string(number);
  return list;
}

inline std::string lower_case(std::string words) {
  for (char& c : words) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return words;
}

/// What two spellings of one choice have in common.
inline std::string as_choice(std::string words) {
  std::erase_if(words, [](unsigned char c) { return std::isspace(c) != 0; });
  std::ranges::replace(words, '_', '-');
  return lower_case(words);
}

}  // namespace plaqos::app
