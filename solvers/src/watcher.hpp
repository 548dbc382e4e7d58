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

  bool is_watching() const { return is_watching_; }
  bool has_stopped() const { return has_stopped_; }

  Progress report(int iterations, double residual) {
    bool stop = has_stopped_;
    comm_.agree([&] {
      if (callback_ && !stop) stop = callback_(iterations, residual) == Progress::stop;
    });
    has_stopped_ = on_any_rank(stop);
    return has_stopped_ ? Progress::stop : Progress::go_on;
  }

 private:
  bool on_any_rank(bool here) const {
    double flag = here ? 1 : 0;
    comm_.combine(Combine::max, {&flag, 1});
    return flag > 0;
  }

  const Communicator& comm_;
  const Callback& callback_;
  bool is_watching_;
  bool has_stopped_ = false;
};

}  // namespace plaqos::detail
