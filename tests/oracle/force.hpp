#pragma once

#include <functional>

#include "oracle/plain.hpp"

namespace plaqos::oracle {

/// Traceless anti-Hermitian matrices.
Values random_algebra(int count, unsigned seed);

/// exp(s A) U on each link.
Values evolved_links(const Values& links, double s, const Values& algebra);

/// Σ tr A P
double pairing(const Values& algebra, const Values& force);

/// The slope of `action` along exp(s A) U at s = 0, from central differences of fourth order.
double slope(const std::function<double(const Values&)>& action, const Values& links,
             const Values& algebra, double step);

/// Σ 2 r Re X_even† D X_odd for fixed vectors X, which changes with the links as the quark action
/// does. Where the filter acts at `base`, the projected link follows V (V†V + filter)^(-1/2).
class LinearisedQuarkAction {
 public:
  struct Term {
    double residue, naik_epsilon;
    Values vector;
  };

  LinearisedQuarkAction(const Box& box, const Values& base, std::vector<Term> terms,
                        const Phases& boundary, double filter);

  double operator()(const Values& links) const;
  int filtered_links() const { return static_cast<int>(offsets_.size()); }

 private:
  Box box_;
  std::vector<Term> terms_;
  Phases boundary_;
  double filter_;
  /// For each filtered link, what brings the filtered projection to the true one at `base`.
  std::vector<std::pair<int, Matrix>> offsets_;
};

}  // namespace plaqos::oracle
