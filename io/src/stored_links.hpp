#pragma once

#include <plaqos/comm/detail/shared_file.hpp>

#include "gauge_header.hpp"
#include "link_pattern.hpp"

namespace plaqos::detail {

inline constexpr const char* how_to_read_on =
    "; to read it anyway, give --ignore-checksum (in C++, OnMismatch::read_on)";

/// The links of a file, read as one header describes them. All calls are collective.
class StoredLinks {
 public:
  /// Throws for the faults that no other order of the links would cure.
  StoredLinks(const SharedFile& file, const GaugeHeader& header, const Lattice& lattice,
              const ReadOptions& options);

  bool bear_out_header() const { return contradiction_.empty(); }

  /// Throws for any other fault that the options do not allow, and takes the signs out.
  GaugeFile accept() &&;

 private:
  void decode(const SharedFile& file, const GaugeHeader& header, Projection projection);
  void compare_checksum(const GaugeHeader& header, const ChecksumWords& found);
  void compare_means(const GaugeHeader& header);

  ReadOptions options_;
  MatrixField links_;
  GaugeFileInfo info_;
  Su3Errors errors_;
  LinkPattern pattern_;
  std::string contradiction_;
};

}  // namespace plaqos::detail
