#pragma once

#include <map>
#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/io/destination.hpp>

// The LIME file of modes and of multigrid set-ups. docs/files.md gives the format.

namespace plaqos::detail {

/// All but the vectors.
struct VectorFileHead {
  std::string content, action;
  /// Short lists, kept as text.
  std::map<std::string, std::vector<double>> settings{};
  /// A long one.
  std::vector<double> table{};
  /// Of the vectors in memory.
  FieldShape shape{};
};

/// 16-bit vectors are written in single precision.
void write_vector_file(Destination& destination, const Lattice& lattice, const VectorFileHead& head,
                       const FieldSpan& vectors);

/// The most that a file of such vectors takes, with two numbers of the table for each.
std::int64_t vector_file_bytes(const Lattice& lattice, const FieldShape& shape);

/// Fills a span of the file's shape, and throws if the checksum is wrong.
using ReadVectors = std::function<void(const FieldSpan&)>;

/// What the file says that it holds.
std::string vector_file_content(const std::string& path, const Lattice& lattice);

/// Checks the file's structure, head and lattice, and calls `use`. Whatever that throws names the
/// file.
void read_vector_file(const std::string& path, const Lattice& lattice, const std::string& content,
                      const std::function<void(const VectorFileHead&, const ReadVectors&)>& use);

}  // namespace plaqos::detail
