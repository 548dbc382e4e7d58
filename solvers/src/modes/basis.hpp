#pragma once

#include "dense.hpp"
#include "mode_problem.hpp"

namespace plaqos::detail {

struct Pair {
  double value, residual;
};

/// The Rayleigh quotient and the residual of each source, in double precision.
std::vector<Pair> measure_pairs(const ModeProblem& problem, const FieldSpan& vectors);

/// Orthonormal vectors. The first lie in a field of their own, which becomes the result without a
/// copy.
class Basis {
 public:
  Basis(ModeProblem& problem, int count, int capacity, Precision precision);

  int capacity() const { return head_.shape().sources + tail_.shape().sources; }
  Precision precision() const { return head_.shape().precision; }
  /// The caller's to write, with `batch_sources` sources each. This class overwrites the spare one.
  FieldSpan block() const { return work_.span().slice(0, batch_sources); }
  FieldSpan spare() const { return work_.span().slice(batch_sources, batch_sources); }

  void load(const FieldSpan& to, int first) const;
  void store(int first, const FieldSpan& from) const;

  /// Takes these vectors out of x, and returns how much of each, as [vector][source].
  Coefficients project_out(const FieldSpan& x, int first, int count) const;

  /// Makes x orthonormal, and orthogonal to the first `count` vectors, among which those from
  /// `first_near` on hold most of it. Noise stands in for directions that x lacks. Returns what was
  /// taken out.
  Coefficients orthonormalise(const FieldSpan& x, int first_near, int count);

  /// Replaces the first `kept` of the vectors from `first` on by their combinations in `system`.
  void rotate(int first, const Eigensystem& system, int kept) const;

  std::vector<Pair> measure(int first, int count) const;

  /// Brings the first vectors, whose pairs these are, into ascending order and hands them over.
  FermionField take_sorted(std::vector<Pair>& pairs);

 private:
  std::vector<FieldSpan> parts(int first, int count) const;
  /// Makes x orthonormal, as far as one pass can. Returns its least singular value.
  double normalise(const FieldSpan& x) const;

  ModeProblem& problem_;
  FermionField head_, tail_, work_;
};

}  // namespace plaqos::detail
