#pragma once

#include "command.hpp"

// What the subcommands that read or write files share.

namespace plaqos::app {

/// The flags that say how to read a gauge file.
class GaugeReader {
 public:
  explicit GaugeReader(ReadLinks default_links) : default_links_(default_links) {}

  std::vector<Argument> arguments();
  const std::optional<Coordinates>& dims() const { return dims_; }
  /// True if a flag is given that means nothing without a file.
  bool needs_file() const { return format_ || links_ || ignore_checksum_; }

  GaugeFile read(const std::string& path, const LatticeOptions& lattice_options) const;

 private:
  ReadLinks default_links_;
  std::optional<Coordinates> dims_;
  std::optional<std::string> format_, links_;
  bool ignore_checksum_ = false;
};

/// The flags that say how to write one.
class GaugeWriter {
 public:
  std::vector<Argument> arguments();

  /// Throws if the format does not hold the bits.
  void check() const;

  /// Without --bits, in `precision` if the format holds that. The report is of the file as it reads
  /// back, for which `gauge` first makes room.
  Report write(const std::string& path, GaugeField gauge, Precision precision,
               const LatticeOptions& lattice_options) const;

 private:
  GaugeFormat format() const;
  /// Empty if the format holds both.
  std::optional<Precision> only_precision() const;

  std::optional<std::string> format_, bits_;
};

/// The keys of the subcommand `gauge`.
Report describe(const GaugeFile& file);

/// Throws if `output` cannot be written, or is one of `inputs` under any name.
void require_output(const std::string& output,
                    const std::vector<std::optional<std::string>>& inputs);

}  // namespace plaqos::app
