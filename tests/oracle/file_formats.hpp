#pragma once

#include <bit>
#include <string>

#include "oracle/plain.hpp"

// Gauge files and .npy arrays as bytes, straight from the descriptions of the formats.

namespace plaqos::oracle {

struct FileLayout {
  std::string format;
  int bits = 64;
  std::endian order = std::endian::big;
  int rows = 3;

  std::string name() const;
};

/// Every format, in each precision, byte order and number of rows that it has.
std::vector<FileLayout> all_layouts();

Values rounded(Values numbers, int bits);
std::string number_bytes(const Values& numbers, int bits, std::endian order);

std::string link_bytes(const Box& box, const Values& links, const FileLayout& layout);
std::string gauge_file(const Box& box, const Values& links, const FileLayout& layout);

/// With the links that leave the last slice along `mu` multiplied by `factor`.
Values with_boundary(const Box& box, Values links, int mu, double factor);
/// With MILC's staggered phases.
Values with_phases(const Box& box, Values links);

/// MILC's versions 1 to 4.
std::string old_milc_file(const Box& box, const Values& links, std::endian order, int integer_bits);

/// As Grid's ScidacHmcCheckpointer writes it.
std::string grid_checkpoint(const Box& box, const Values& links, int bits);

std::string lime_record(const std::string& type, const std::string& payload);
std::string ildg_format_xml(const Box& box, const FileLayout& layout);
std::string scidac_checksum_xml(const Box& box, const std::string& link_bytes);

/// Of version 1.
std::string npy_file(const std::string& dictionary, const std::string& number_bytes);

/// The numbers of a C-ordered array, with the first axis fastest.
Values in_fortran_order(const Values& numbers, const std::vector<int>& shape);

}  // namespace plaqos::oracle
