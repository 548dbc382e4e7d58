#pragma once

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/replay.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "standings.hpp"

// A method whose coefficients stay on the device holds its sources in *slots*, with those still
// active in front, so that finished ones cost nothing. Between two reliable updates the device
// decides everything, and the host queues bursts of iterations without waiting.

namespace plaqos::detail {

/// Each method adds its coefficients.
struct Slot {
  Standing standing;
  int source;
  int done;  ///< iterations since the last reliable update
};

inline constexpr int replayed_iterations = 4;

/// What the kernels of one iteration get.
template <std::derived_from<Slot> S>
struct Iteration {
  S* slots;
  /// The iteration after which a reliable update fell due. Later ones that were queued do nothing,
  /// so the result does not depend on when the host looks.
  int* last;
  /// For the host: from 1 after each update. One that is replayed is right only modulo
  /// `replayed_iterations`, and is never 1.
  int number;

  PLAQOS_INLINE bool is_void(int slot) const { return slots[slot].done >= *last; }
};

/// A workspace of the lattice, since pinned memory is slow to get.
struct StagedSlots {
  explicit StagedSlots(const LatticeState& /*lattice*/) {}

  Buffer buffer;
};

template <std::derived_from<Slot> S>
class Slots {
 public:
  struct Stretch {
    int iterations;
    bool has_called_for_update;
  };

  Slots(const LatticeState& lattice, Standings& standings, const Watcher* watcher,
        Launches launches)
      : lattice_(lattice),
        standings_(standings),
        watcher_(watcher),
        launches_(launches),
        initial_(standings.states()),
        slots_(initial_.size()),
        on_device_(lattice.allocate("state of a solver", (slots_.size() + 1) * sizeof(S))) {
    for (int s = 0; s < width(); ++s) slots_[s].source = s;
    Buffer& staged = lattice.workspace<StagedSlots>().buffer;
    lattice.grow(staged, "staged state of a solver", on_device_.bytes(), Memory::pinned);
    staged_ = staged;
  }

  int width() const { return static_cast<int>(slots_.size()); }
  S& operator[](int slot) { return slots_[slot]; }
  Standing& standing(int slot) const { return standings_.states()[slots_[slot].source]; }
  bool is_active(int slot) const { return standing(slot).active; }
  /// The part of a work field that is in use.
  FieldSpan in_use(const FieldStorage& field) const { return field.span.slice(0, width()); }
  Iteration<S> on_device(int number = 0) const { return in(on_device_, number); }

  /// Calls `action(first_slot, first_source, count)` for slots whose sources follow each other.
  template <std::invocable<int, int, int> Action>
  void for_each_run(const Action& action) const {
    for (int first = 0, end = 1; first < width(); first = end++) {
      while (end < width() && slots_[end].source == slots_[end - 1].source + 1) ++end;
      action(first, slots_[first].source, end - first);
    }
  }

  void gather(const FieldSpan& by_slot, const FieldSpan& by_source) const {
    for_each_run([&](int slot, int source, int count) {
      assign(by_slot.slice(slot, count), by_source.slice(source, count));
    });
  }

  /// Calls `move(to, from)` for each slot that changes. Hops take sources in threes.
  template <std::invocable<int, int> Move>
  void drop_finished(const Move& move) {
    int active = 0;
    for (int slot = 0; slot < width(); ++slot) active += is_active(slot) ? 1 : 0;
    const int needed = std::min(width(), active == 1 ? 1 : (active + 2) / 3 * 3);
    for (int slot = needed, free = 0; slot < width(); ++slot) {
      if (!is_active(slot)) continue;
      while (is_active(free)) ++free;
      move(free, slot);
      slots_[free] = slots_[slot];
    }
    if (needed < width()) replay_ = {};
    slots_.resize(needed);
  }

  // Each use of the staged copy ends in a wait, but for this one, which a wait must follow.
  void send() {
    for (int slot = 0; slot < width(); ++slot) {
      slots_[slot].standing = standing(slot);
      slots_[slot].done = 0;
    }
    std::ranges::copy(slots_, in(staged_).slots);
    *in(staged_).last = INT_MAX;
    copy_bytes(lattice_.queue, on_device_.data(), Memory::device, staged_.data(), Memory::pinned,
               on_device_.bytes());
  }

  /// Calls `queue(iteration)` until a reliable update is due, the watcher says stop, or `most` are
  /// done. The host looks at least every `longest_burst` iterations.
  template <std::invocable<Iteration<S>> QueueOne>
  Stretch iterate(const QueueOne& queue, int longest_burst, int most = INT_MAX) {
    send();
    for (int done = 0;;) {
      int reported = done;
      int end = done + burst_length(std::min(longest_burst, most - done));
      if (end - done > replayed_iterations) end -= end % replayed_iterations;
      while (done < end) done += start(queue, done, end - done);
      const int last = fetch();
      bool is_stopped = false;
      for (; reported < std::min(done, last); ++reported)
        is_stopped |= standings_.report_progress() == Progress::stop;
      if (last <= done || is_stopped || done == most) return {reported, last <= done};
    }
  }

 private:
  /// The last iteration, and then the slots, in one block that moves in one copy.
  static Iteration<S> in(const Buffer& buffer, int number = 0) {
    return {buffer.data<S>() + 1, buffer.data<int>(), number};
  }

  /// Queues at least one of the iterations that are `left`, and returns how many.
  template <class QueueOne>
  int start(const QueueOne& queue, int done, int left) {
    constexpr int to_pay_for_recording = 64, count = replayed_iterations;
    if (launches_ == Launches::one_by_one || ++queued_ < to_pay_for_recording || done == 0 ||
        done % count != 0 || left < count) {
      queue(on_device(done + 1));
      return 1;
    }
    replay_.run(lattice_.queue, [&] {
      for (int k = 1; k <= count; ++k) queue(on_device(count + k));
    });
    return count;
  }

  /// Half the iterations until an update is due at the mean rate so far: those past it are wasted.
  int burst_length(int longest) const {
    double length =
        std::min(longest, watcher_ != nullptr ? watcher_->iterations_to_next_call() : INT_MAX);
    for (const S& slot : slots_) {
      const Standing& now = slot.standing;
      if (!now.active) continue;
      const double allowed = std::min(now.max_iterations, now.update_at) - now.iterations;
      length = std::min({length, now.iterations / 2.0 + 1, allowed});
      const double fallen = std::log(initial_[slot.source].residual / now.residual);
      const double to_fall = std::log(now.residual / now.next_mark());
      if (fallen > 0) length = std::min(length, now.iterations * to_fall / fallen / 2);
    }
    return static_cast<int>(std::max(1.0, length));
  }

  /// Returns the last iteration.
  int fetch() {
    copy_bytes(lattice_.queue, staged_.data(), Memory::pinned, on_device_.data(), Memory::device,
               on_device_.bytes());
    lattice_.queue.wait("plaqos: see where a solver stands");
    std::copy_n(in(staged_).slots, width(), slots_.begin());
    for (int slot = 0; slot < width(); ++slot) standing(slot) = slots_[slot].standing;
    return *in(staged_).last;
  }

  const LatticeState& lattice_;
  Standings& standings_;
  const Watcher* const watcher_;
  const Launches launches_;
  Replay replay_;
  int queued_ = 0;
  const std::vector<Standing> initial_;
  std::vector<S> slots_;
  const Buffer on_device_;
  Buffer staged_;
};

}  // namespace plaqos::detail
