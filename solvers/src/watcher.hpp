#pragma once

#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/solvers/report.hpp>

namespace plaqos::detail {

/// Calls the caller's `progress`, which only some ranks may have, and gives all ranks one answer.
class Watcher {
 public:
  using Callback = std::function<Progress(int, double)>;

  Watcher(const Communicator& comm, const Callback& callback)
      : comm_(comm), callback_(callback), is_watching_(on_any_rank(callback != nullptr)) {}

  bool has_stopped() const { return has_stopped_; }

  /// The next iteration is number 1.
  void count_anew() { iterations_ = 0; }

  /// For a method that counts its residuals in this `unit`; empty if nobody is watching.
  std::function<Progress(double)> progress(double unit) {
    if (!is_watching_) return {};
    return [this, unit](double residual) { return report(unit * residual); };
  }

 private:
  Progress report(double residual) {
    ++iterations_;
    bool stop = has_stopped_;
    comm_.agree(
        [&] {
          if (callback_ && !stop) stop = callback_(iterations_, residual) == Progress::stop;
        },
        Work::collective);
    has_stopped_ = on_any_rank(stop);
    return has_stopped_ ? Progress::stop : Progress::go_on;
  }

  bool on_any_rank(bool here) const {
    double flag = here ? 1 : 0;
    comm_.combine(Combine::max, {&flag, 1});
    return flag > 0;
  }

  const Communicator& comm_;
  const Callback& callback_;
  bool is_watching_;
  bool has_stopped_ = false;
  int iterations_ = 0;
};

}  // namespace plaqos::detail
