#pragma once

#include <chrono>
#include <complex>
#include <plaqos/core/types.hpp>
#include <string>
#include <variant>
#include <vector>

namespace plaqos::app {

/// What a subcommand found.
struct Report {
  using Value = std::variant<std::nullptr_t, bool, std::int64_t, double, std::complex<double>,
                             std::string, Coordinates, std::vector<double>>;

  std::vector<std::pair<std::string, Value>> entries;
  /// Why a solve did not converge; empty if all is well.
  std::string failure{};

  std::string json() const;
  std::string table() const;
};

bool is_first_rank();

/// A line on standard error that rewrites itself, if that is a terminal, and is gone at the end.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  bool is_visible() const { return visible_; }
  void show(const std::string& text);

 private:
  bool visible_;
  std::chrono::steady_clock::time_point last_shown_{};
};

}  // namespace plaqos::app
