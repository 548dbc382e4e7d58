#pragma once

#include <functional>
#include <plaqos/fields/gauge_field.hpp>
#include <plaqos/io/destination.hpp>
#include <string>
#include <string_view>

// Each rank reads and writes its own part of a file, so all of them need to see it under one name.
// Names, options or files that differ between ranks are refused.

namespace plaqos {

enum class GaugeFormat { milc, nersc, ildg, scidac, openqcd, ddalphaamg, npy };

/// The enumerator's name.
std::string_view format_name(GaugeFormat format);

enum class ReadLinks {
  /// Links stored in 32 bits or as two rows are reunitarised in double precision, as MILC does.
  /// A file with a link beyond `su3_tolerance` is refused, open boundaries and `LinkSigns` aside.
  su3,
  /// The file's numbers, in SU(3) or not, and changed only as `ReadSigns` says. A missing third row
  /// is conj(row 0 × row 1).
  as_stored
};

/// Factors of -1 that some programs fold into the links that they write.
struct LinkSigns {
  /// For each direction: the links that leave its last slice are negated.
  std::array<bool, 4> antiperiodic{};
  /// Each link is multiplied by MILC's eta_mu(x).
  bool staggered_phases = false;

  bool operator==(const LinkSigns&) const = default;
};

enum class ReadSigns {
  /// Operators add their own signs. Negated SU(3) links that fit no `LinkSigns` are refused.
  take_out,
  keep
};

/// What a header says about where a configuration comes from. An empty text is not stated. Texts
/// may hold any bytes, up to 16 KiB each.
struct GaugeMetadata {
  std::string ensemble{};
  std::optional<std::int64_t> trajectory{};
  /// ILDG's logical file name.
  std::string lfn{};
  std::string ensemble_label{};
  /// When the configuration was made, in any form.
  std::string date{};
  /// NERSC's keywords, such as PERIODIC. They change no link and no operator.
  std::array<std::string, 4> boundaries{};

  bool operator==(const GaugeMetadata&) const = default;
};

/// What to do when the data contradict the checksum, plaquette or link trace that a file states.
enum class OnMismatch { refuse, read_on };

/// Called on each rank with the share of its part that is done, from 0 to 1. It must not
/// communicate.
using FileProgress = std::function<void(double share)>;

struct ReadOptions {
  LatticeOptions lattice{};
  /// Needed for a file that does not state them; one that states others is refused.
  std::optional<Coordinates> extents{};
  /// A file of another format is refused. Needed only where the plaquette cannot tell openQCD's
  /// from DDalphaAMG's.
  std::optional<GaugeFormat> format{};
  OnMismatch on_mismatch = OnMismatch::refuse;
  ReadLinks links = ReadLinks::su3;
  FileProgress progress{};
  ReadSigns signs = ReadSigns::take_out;
};

struct GaugeFileInfo {
  GaugeFormat format;
  Precision precision;
  /// Empty if the file has no checksum.
  std::optional<bool> checksum_ok;
  /// Empty if the file states neither its plaquette nor its link trace.
  std::optional<bool> plaquette_ok;
  /// The most by which a stored link misses SU(3): the root of the summed squares of what its first
  /// two rows lack in being orthonormal, and its third in being their conjugate cross product.
  /// Zero and negated links count too.
  double su3_error;
  /// The time links of the last slice are exactly zero, and no other link is.
  bool open_boundaries = false;
  /// Those that the stored links carry.
  LinkSigns signs{};
  /// Of the data as read, in hexadecimal; empty if the format defines none.
  std::string checksum{};
  GaugeMetadata metadata{};
};

struct GaugeFile {
  GaugeField gauge;
  GaugeFileInfo info;
};

/// Reads a file of any format, told from its content, onto a new lattice over `comm`. Throws if it
/// is unreadable, is of the wrong size, holds a NaN, or fails a check that `options` leave on.
GaugeField read_gauge(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD,
                      const ReadOptions& options = {});

/// The same, with what was learned about the file.
GaugeFile read_gauge_file(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD,
                          const ReadOptions& options = {});

struct WriteOptions {
  /// Any but `ddalphaamg`.
  GaugeFormat format = GaugeFormat::ildg;
  /// If absent, the most that the format holds. MILC's holds only float32, openQCD's and
  /// `npy` only float64.
  std::optional<Precision> precision{};
  FileProgress progress{};
  /// NERSC, ILDG and SciDAC headers hold all of it, MILC's only the date, and the others none.
  GaugeMetadata metadata{};
};

/// Writes the links as they are; the bytes depend on neither the rank grid nor the clock. An old
/// file at `path` stays whole until the new one is complete. Throws if a link is not finite.
void write_gauge(const std::string& path, const GaugeField& gauge,
                 const WriteOptions& options = {});
void write_gauge(Destination& destination, const GaugeField& gauge,
                 const WriteOptions& options = {});

/// Room enough for what `write_gauge` writes, for `Destination::reserve`. Local. Throws if no file
/// can be written with these options.
std::int64_t gauge_file_bytes(const Coordinates& extents, const WriteOptions& options = {});

}  // namespace plaqos
