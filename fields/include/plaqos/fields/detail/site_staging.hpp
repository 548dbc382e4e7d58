#pragma once

#include <algorithm>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/complex.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/field_span.hpp>

namespace plaqos::detail {

/// Carries site-ordered numbers between host and device, a bounded piece at a time. Not collective.
class SiteStaging {
 public:
  /// For `values` numbers in all, of which a site has `site_values`.
  SiteStaging(const LatticeState& lattice, int site_values, std::size_t values)
      : queue_(lattice.queue),
        site_values_(site_values),
        piece_sites_(static_cast<int>(std::min(values, piece_values)) / site_values),
        buffer_(queue_, "site staging", bytes(piece_sites_), Memory::device) {}

  Complex<double>* data() const { return buffer_.data<Complex<double>>(); }

  /// Calls `unpack(first, sites)` with each piece of `values` in `data()`.
  template <class Unpack>
  void upload(std::span<const std::complex<double>> values, const Unpack& unpack) const {
    for_each_piece(values.size(), [&](int first, int sites) {
      copy_bytes(queue_, data(), Memory::device, &values[first * site_values_], Memory::host,
                 bytes(sites));
      unpack(first, sites);
    });
  }

  /// Calls `pack(first, sites)` to put each piece of `values` into `data()`.
  template <class Pack>
  void download(std::span<std::complex<double>> values, const Pack& pack) const {
    for_each_piece(values.size(), [&](int first, int sites) {
      pack(first, sites);
      copy_bytes(queue_, &values[first * site_values_], Memory::host, data(), Memory::device,
                 bytes(sites));
    });
  }

 private:
  static constexpr std::size_t piece_values = 1 << 20;

  std::size_t bytes(int sites) const { return sites * site_values_ * sizeof(Complex<double>); }

  template <class Action>
  void for_each_piece(std::size_t values, const Action& action) const {
    const int sites = static_cast<int>(values / site_values_);
    for (int first = 0; first < sites; first += piece_sites_) {
      action(first, std::min(piece_sites_, sites - first));
    }
    queue_.wait("plaqos: finish with the caller's memory");
  }

  Queue queue_;
  std::size_t site_values_;
  int piece_sites_;
  Buffer buffer_;
};

/// One source's local sites from the lexicographic number `first_site` on, as
/// [site][component][colour] in host memory. Not collective.
void import_vectors(const FieldSpan& field, int source, int first_site,
                    std::span<const std::complex<double>> values);
void export_vectors(const FieldSpan& field, int source, int first_site,
                    std::span<std::complex<double>> values);

inline void require_values(std::size_t given, std::size_t expected) {
  require(given == expected, "the array has ", given, " complex numbers, but this rank's part of ",
          "the field has ", expected);
}

}  // namespace plaqos::detail
