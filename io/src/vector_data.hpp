#pragma once

#include <plaqos/comm/detail/shared_file.hpp>
#include <plaqos/fields/fermion_field.hpp>

namespace plaqos::detail {

/// Vectors in a file, as little-endian [vector][site][component][colour] with x fastest. Only the
/// sites that they cover are stored.
class VectorData {
 public:
  VectorData(const Lattice& lattice, const FieldShape& shape);

  static std::int64_t bytes(const Lattice& lattice, const FieldShape& shape);

  /// These are collective, and return the CRC-32 of all the data.
  std::uint32_t write(const SharedFile& file, std::int64_t offset, const FieldSpan& vectors) const;
  std::uint32_t read(const SharedFile& file, std::int64_t offset, const FieldSpan& vectors) const;

 private:
  /// Sites that follow each other in `sites_` and in the file.
  struct Run {
    std::int64_t position;
    int first, count;
  };

  using Numbers = std::vector<std::complex<double>>;
  using Step = std::function<void(int vector, Numbers& all_sites, std::span<std::byte> stored)>;

  /// Has `step` move each vector, after which `stored` holds this rank's bytes of it.
  std::uint32_t for_each_vector(const Step& step) const;
  void for_each_run(int vector, std::span<std::byte> stored,
                    const std::function<void(std::int64_t, std::span<std::byte>)>& action) const;
  /// Calls `action(number, its_bytes)` for each stored number.
  template <class Action>
  void for_each_number(Numbers& all_sites, std::span<std::byte> stored, const Action& action) const;

  Lattice lattice_;
  FieldShape shape_;
  std::size_t site_numbers_, site_bytes_;
  std::vector<int> sites_;  ///< the lexicographic numbers of those stored, on this rank
  std::vector<Run> runs_;
};

}  // namespace plaqos::detail
