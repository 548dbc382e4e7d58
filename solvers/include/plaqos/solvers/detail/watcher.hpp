#pragma once

#include <climits>
#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

/// Calls the caller's `progress`, which only some ranks may have, and gives all ranks one answer.
class Watcher {
 public:
  Watcher(const Communicator& comm, const SolveOptions& options)
      : comm_(comm), options_(options), is_watching_(on_any_rank(options.progress != nullptr)) {}

  bool has_stopped() const { return has_stopped_; }

  /// The next iteration is number 1.
  void count_anew() { iterations_ = 0; }

  /// How many iterations may pass before the next one that is reported; any number, if none is.
  int iterations_to_next_call() const {
    return is_watching_ ? options_.progress_every - iterations_ % options_.progress_every : INT_MAX;
  }

  /// Counts an iteration that left this relative residual.
  Progress report(double residual) {
    const bool is_due = iterations_to_next_call() == 1;
    ++iterations_;
    if (is_due && !has_stopped_) {
      bool stop = false;
      const auto call = [&] {
        stop = options_.progress && options_.progress(iterations_, residual) == Progress::stop;
      };
      comm_.agree(call, Work::collective);
      has_stopped_ = on_any_rank(stop);
    }
    return has_stopped_ ? Progress::stop : Progress::go_on;
  }

  /// What a residual is when it meets the goal.
  double tolerance() const { return options_.tolerance; }

 private:
  bool on_any_rank(bool here) const {
    double flag = here ? 1 : 0;
    comm_.combine(Combine::max, {&flag, 1});
    return flag > 0;
  }

  const Communicator& comm_;
  const SolveOptions& options_;
  bool is_watching_;
  bool has_stopped_ = false;
  int iterations_ = 0;
};

}  // namespace plaqos::detail
