#pragma once

#include <optional>
#include <plaqos/io/destination.hpp>
#include <plaqos/operators/dirac_operator.hpp>

namespace plaqos {

namespace detail {
struct ModeSet;
}

/// Which positive form of a Wilson operator is meant. That of a staggered operator is always -D² on
/// the even sites. That of the caller's own is the map if it is positive, and else M†M.
enum class ModeForm {
  whole,    ///< M†M on all sites
  even_odd  ///< S†S for the Schur form S on the even sites, which deflates better
};

struct ModeOptions {
  /// For |A v - λ v| of each unit vector. If absent, 1.5e-6 times the largest eigenvalue.
  std::optional<double> tolerance{};
  ModeForm form = ModeForm::whole;
  /// In which the vectors are kept. If absent, single precision unless the tolerance needs double.
  /// One that is given is rounded to after the tolerance is met.
  std::optional<Precision> precision{};
  /// The most device memory to take on each rank. What is free there is a limit too.
  std::optional<double> most_bytes{};
};

/// Eigenpairs, ascending. They never change, and copying them is free.
class Modes {
 public:
  // A move is a copy, so that no handle is ever empty.
  Modes(const Modes&) = default;
  Modes& operator=(const Modes&) = default;

  int count() const { return static_cast<int>(values().size()); }
  const std::vector<double>& values() const;
  /// |A v - λ v| of the vectors as they are kept, computed in double precision.
  const std::vector<double>& residuals() const;
  /// Orthonormal, one in each source.
  const FermionField& vectors() const;
  double tolerance() const;
  /// False if the tolerance could not be met, as when it is below the rounding errors.
  bool converged() const;

  // Not public, like everything that names `detail`.
  explicit Modes(std::shared_ptr<const detail::ModeSet> set) : set_(std::move(set)) {}
  const detail::ModeSet& set() const { return *set_; }

 private:
  std::shared_ptr<const detail::ModeSet> set_;
};

/// The `count` lowest eigenpairs, with every copy of a repeated eigenvalue. A count that does not
/// fit in memory throws at once, and the message gives the count that does.
[[nodiscard]] Modes lowest_modes(const DiracOperator& dirac, int count,
                                 const ModeOptions& options = {});

/// In a LIME file that any rank grid reads. An old file stays whole until the new one is complete.
void write_modes(const std::string& path, const Modes& modes);
void write_modes(Destination& destination, const Modes& modes);

/// The most that the file of so many vectors takes, for `Destination::reserve`. Local.
std::int64_t modes_file_bytes(const Lattice& lattice, const FieldShape& vectors);

/// False for a saved multigrid set-up. Throws for any other file.
bool holds_modes(const std::string& path, const Lattice& lattice);

/// Throws if the file is damaged, or if its operator differs from `dirac` in more than the masses.
[[nodiscard]] Modes read_modes(const std::string& path, const DiracOperator& dirac);

}  // namespace plaqos
