#pragma once

#include <functional>
#include <plaqos/fields/gauge_field.hpp>
#include <string>
#include <string_view>

// Each rank reads and writes its own part of a file, so all of them must see it under one name.

namespace plaqos {

enum class GaugeFormat { milc, nersc, ildg, scidac, openqcd, ddalphaamg };

/// The enumerator's name.
std::string_view format_name(GaugeFormat format);

enum class ReadLinks {
  /// Links stored in 32 bits or as two rows are reunitarised in double precision, as MILC does.
  /// A file with a link beyond `su3_tolerance` is refused.
  su3,
  /// The file's numbers, whatever they are. A missing third row is conj(row 0 × row 1).
  as_stored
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
  double su3_error;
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
  /// If absent, the most that the format holds. MILC's holds only float32, openQCD's only float64.
  std::optional<Precision> precision{};
  FileProgress progress{};
};

/// Writes the links as they are; the bytes do not depend on the rank grid. An old file at `path`
/// stays whole until the new one is complete. Throws if a link is not finite.
void write_gauge(const std::string& path, const GaugeField& gauge,
                 const WriteOptions& options = {});

/// Throws what a write to `path` would throw for its name or permissions, and changes nothing: for
/// use before long work.
void require_writable(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD);

}  // namespace plaqos
