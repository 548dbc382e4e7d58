#pragma once

#include <climits>
#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

/// Hears of a solve at ever rarer iterations, the same on every rank, and may stop it.
using Listener = std::function<Progress(int iterations, double residual)>;

/// Calls the caller's `progress`, which only some ranks may have, and gives all ranks one answer.
class Watcher {
 public:
  Watcher(const Communicator& comm, const SolveOptions& options)
      : comm_(comm), options_(options), is_watching_(on_any_rank(options.progress != nullptr)) {}

  bool has_stopped() const { return has_stopped_ || has_given_way_; }
  /// True if it was the listener alone that stopped the solve.
  bool has_given_way() const { return has_given_way_ && !has_stopped_; }

  /// The next iteration is number 1. `listener` hears until the tolerance is first met.
  void count_anew(Listener listener = {}) {
    iterations_ = 0;
    next_hearing_ = 16;
    listener_ = std::move(listener);
    has_given_way_ = false;
  }

  /// Goes on counting after the listener has stopped a solve.
  void resume() {
    listener_ = {};
    has_given_way_ = false;
  }

  /// How many iterations may pass before the next one that is reported; any number, if none is.
  int iterations_to_next_call() const {
    return std::min(to_next_progress(), listener_ ? next_hearing_ - iterations_ : INT_MAX);
  }

  /// Counts an iteration that left this relative residual.
  Progress report(double residual) {
    const bool is_due = to_next_progress() == 1;
    ++iterations_;
    if (is_due && !has_stopped_) {
      bool stop = false;
      const auto call = [&] {
        stop = options_.progress && options_.progress(iterations_, residual) == Progress::stop;
      };
      comm_.agree(call, Work::collective);
      has_stopped_ = on_any_rank(stop);
    }
    if (listener_ && !has_stopped()) tell_listener(residual);
    return has_stopped() ? Progress::stop : Progress::go_on;
  }

  /// What a residual is when it meets the goal.
  double tolerance() const { return options_.tolerance; }

 private:
  int to_next_progress() const {
    return is_watching_ ? options_.progress_every - iterations_ % options_.progress_every : INT_MAX;
  }

  void tell_listener(double residual) {
    if (residual <= tolerance() || iterations_ > INT_MAX / 2) {
      listener_ = {};
    } else if (iterations_ == next_hearing_) {
      next_hearing_ += next_hearing_ / 2;
      has_given_way_ = listener_(iterations_, residual) == Progress::stop;
    }
  }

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
  Listener listener_;
  int next_hearing_ = 0;
  bool has_given_way_ = false;
};

}  // namespace plaqos::detail
