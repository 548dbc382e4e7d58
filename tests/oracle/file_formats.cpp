#include "oracle/file_formats.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace plaqos::oracle {
namespace {

using std::endian;
using Sums = std::array<std::uint32_t, 2>;

template <class T>
std::string bytes_of(T value, endian order) {
  std::string bytes(reinterpret_cast<const char*>(&value), sizeof(T));
  if (order != endian::native) std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

template <class... Arguments>
std::string printed(const char* format, Arguments... arguments) {
  std::array<char, 512> buffer{};
  std::snprintf(buffer.data(), buffer.size(), format, arguments...);
  return buffer.data();
}

std::vector<std::uint32_t> words_of(std::string bytes, endian order) {
  for (auto word = bytes.begin(); order != endian::native && word != bytes.end(); word += 4) {
    std::reverse(word, word + 4);
  }
  std::vector<std::uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

Sums rotated_sums(const std::vector<std::uint32_t>& words) {
  Sums sums{};
  for (int k = 0; k < std::ssize(words); ++k) {
    sums[0] ^= std::rotl(words[k], k % 29);
    sums[1] ^= std::rotl(words[k], k % 31);
  }
  return sums;
}

std::uint32_t crc32(const std::string& bytes) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320U;
  }
  return ~crc;
}

std::string integers(const Site& values, endian order) {
  std::string bytes;
  for (const std::int32_t value : values) bytes += bytes_of(value, order);
  return bytes;
}

std::string milc_header(const Box& box, const std::string& data, endian order) {
  const Sums sums = rotated_sums(words_of(data, order));
  return bytes_of(20103, order) + integers(box.extents, order) + std::string(68, '\0') +
         bytes_of(sums[0], order) + bytes_of(sums[1], order);
}

std::string nersc_header(const Box& box, const Values& links, const std::string& data,
                         const FileLayout& layout) {
  std::uint32_t sum = 0;
  for (const std::uint32_t word : words_of(data, layout.order)) sum += word;
  double traces = 0;
  for (int k = 0; k < 4 * box.volume(); ++k) traces += trace(matrix_at(links, k)).real();
  const Site& n = box.extents;
  return printed(
      "BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE%s\nDIMENSION_1 = %d\nDIMENSION_2 = %d\n"
      "DIMENSION_3 = %d\nDIMENSION_4 = %d\nCHECKSUM = %08x\nLINK_TRACE = %.10f\n"
      "PLAQUETTE = %.10f\nFLOATING_POINT = IEEE%d%s\nEND_HEADER\n",
      layout.rows == 3 ? "_3x3" : "", n[0], n[1], n[2], n[3], sum, traces / 12 / box.volume(),
      plaquette(box, links), layout.bits, layout.order == endian::big ? "BIG" : "LITTLE");
}

std::string scidac_header(const Box& box, int bits) {
  const Site& n = box.extents;
  return lime_record("scidac-private-file-xml",
                     printed("<scidacFile><dims>%d %d %d %d </dims></scidacFile>", n[0], n[1], n[2],
                             n[3])) +
         lime_record("scidac-private-record-xml",
                     printed("<scidacRecord><precision>%c</precision><typesize>%d</typesize>"
                             "<datacount>4</datacount></scidacRecord>",
                             bits == 32 ? 'F' : 'D', 18 * bits / 8));
}

}  // namespace

std::string FileLayout::name() const {
  return printed("%s-%d%s-%drows", format.c_str(), bits, order == endian::big ? "be" : "le", rows);
}

std::vector<FileLayout> all_layouts() {
  std::vector<FileLayout> layouts{{"milc", 32, endian::little},
                                  {"milc", 32},
                                  {"openqcd", 64, endian::little},
                                  {"ddalphaamg", 64, endian::little}};
  for (const int bits : {32, 64}) {
    layouts.push_back({"scidac", bits});
    for (const int rows : {2, 3}) {
      layouts.push_back({"ildg", bits, endian::big, rows});
      layouts.push_back({"nersc", bits, endian::big, rows});
      layouts.push_back({"nersc", bits, endian::little, rows});
    }
  }
  return layouts;
}

Values rounded(Values numbers, int bits) {
  if (bits == 64) return numbers;
  for (Number& z : numbers) {
    // Without `volatile`, g++ 12's vectoriser drops the rounding.
    const volatile float re = static_cast<float>(z.real()), im = static_cast<float>(z.imag());
    z = {re, im};
  }
  return numbers;
}

std::string number_bytes(const Values& numbers, int bits, endian order) {
  std::string bytes;
  for (const Number z : numbers) {
    for (const double x : {z.real(), z.imag()}) {
      bytes += bits == 64 ? bytes_of(x, order) : bytes_of(static_cast<float>(x), order);
    }
  }
  return bytes;
}

std::string link_bytes(const Box& box, const Values& links, const FileLayout& layout) {
  Values numbers;
  const auto add = [&](const Site& x, int mu) {
    const auto first = links.begin() + 9 * (4 * box.site(x) + mu);
    numbers.insert(numbers.end(), first, first + 3 * layout.rows);
  };
  const Site& n = box.extents;
  for (int site = 0; site < box.volume(); ++site) {
    if (layout.format != "openqcd") {
      for (int k = 0; k < 4; ++k) {
        add(box.coordinates(site), layout.format == "ddalphaamg" ? 3 - k : k);
      }
      continue;
    }
    const auto [z, y, x, t] = Box{{n[2], n[1], n[0], n[3]}}.coordinates(site);
    if ((x + y + z + t) % 2 == 0) continue;
    for (const int mu : {3, 0, 1, 2}) {
      add({x, y, z, t}, mu);
      add(moved({x, y, z, t}, mu, -1), mu);
    }
  }
  return number_bytes(numbers, layout.bits, layout.order);
}

std::string gauge_file(const Box& box, const Values& links, const FileLayout& layout) {
  const std::string data = link_bytes(box, links, layout);
  const std::string& format = layout.format;
  if (format == "milc") return milc_header(box, data, layout.order) + data;
  if (format == "nersc") return nersc_header(box, links, data, layout) + data;
  if (format == "ildg" || format == "scidac") {
    return (format == "ildg" ? lime_record("ildg-format", ildg_format_xml(box, layout))
                             : scidac_header(box, layout.bits)) +
           lime_record(format + "-binary-data", data) +
           lime_record("scidac-checksum", scidac_checksum_xml(box, data));
  }
  const auto [x, y, z, t] = box.extents;
  return integers(format == "openqcd" ? Site{t, x, y, z} : Site{t, z, y, x}, layout.order) +
         bytes_of(3 * plaquette(box, links), layout.order) + data;
}

Values with_boundary(const Box& box, Values links, int mu, double factor) {
  for (int site = 0; site < box.volume(); ++site) {
    if (box.coordinates(site)[mu] != box.extents[mu] - 1) continue;
    set_matrix(links, 4 * site + mu, factor * matrix_at(links, 4 * site + mu));
  }
  return links;
}

Values with_phases(const Box& box, Values links) {
  for (int site = 0; site < box.volume(); ++site) {
    const auto [x, y, z, t] = box.coordinates(site);
    const Site exponents{t, t + x, t + x + y, 0};
    for (int mu = 0; mu < 4; ++mu) {
      if (exponents[mu] % 2 == 1)
        set_matrix(links, 4 * site + mu, -1 * matrix_at(links, 4 * site + mu));
    }
  }
  return links;
}

std::string old_milc_file(const Box& box, const Values& links, endian order, int integer_bits) {
  std::string header;
  for (const int n : {59354, box.extents[0], box.extents[1], box.extents[2], box.extents[3]}) {
    header += integer_bits == 32 ? bytes_of(n, order) : bytes_of(std::int64_t{n}, order);
  }
  return header + bytes_of(5.7F, order) + bytes_of(0.1F, order) + number_bytes(links, 32, order);
}

std::string grid_checkpoint(const Box& box, const Values& links, int bits) {
  const Site& n = box.extents;
  const std::string data = number_bytes(links, bits, endian::big);
  return lime_record(
             "grid-format",
             printed("<?xml version=\"1.0\"?>\n<FieldMetaData>\n <nd>4</nd>\n <dimension>\n"
                     "  <elem>%d</elem>\n  <elem>%d</elem>\n  <elem>%d</elem>\n  <elem>%d</elem>\n"
                     " </dimension>\n <plaquette>0</plaquette>\n"
                     " <sequence_number>0</sequence_number>\n <ensemble_id></ensemble_id>\n"
                     " <creation_date>Friday</creation_date>\n</FieldMetaData>\n",
                     n[0], n[1], n[2], n[3])) +
         lime_record("scidac-record-xml", "<anything/>") +
         lime_record("scidac-private-record-xml",
                     printed("<scidacRecord><precision>%c</precision><typesize>%d</typesize>"
                             "<datacount>4</datacount></scidacRecord>",
                             bits == 32 ? 'F' : 'D', 18 * bits / 8)) +
         lime_record("ildg-binary-data", data) +
         lime_record("FieldNormMetaData", "<FieldNormMetaData/>") +
         lime_record("scidac-checksum", scidac_checksum_xml(box, data));
}

std::string lime_record(const std::string& type, const std::string& payload) {
  return bytes_of(0x456789AB, endian::big) + bytes_of(1 << 16, endian::big) +
         bytes_of(std::uint64_t{payload.size()}, endian::big) + type +
         std::string(128 - type.size(), '\0') + payload + std::string(-payload.size() % 8, '\0');
}

std::string ildg_format_xml(const Box& box, const FileLayout& layout) {
  const Site& n = box.extents;
  return printed(
      "<ildgFormat><field>su3gauge</field>%s<precision>%d</precision>"
      "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
      layout.rows == 2 ? "<rows>2</rows>" : "", layout.bits, n[0], n[1], n[2], n[3]);
}

std::string scidac_checksum_xml(const Box& box, const std::string& link_bytes) {
  const std::size_t site_bytes = link_bytes.size() / box.volume();
  std::vector<std::uint32_t> crcs(box.volume());
  for (std::size_t site = 0; site < crcs.size(); ++site) {
    crcs[site] = crc32(link_bytes.substr(site * site_bytes, site_bytes));
  }
  const Sums sums = rotated_sums(crcs);
  return printed("<scidacChecksum><suma>%x</suma><sumb>%x</sumb></scidacChecksum>", sums[0],
                 sums[1]);
}

std::string npy_file(const std::string& dictionary, const std::string& number_bytes) {
  const auto length = static_cast<std::uint16_t>(dictionary.size() + 1);
  return std::string("\x93NUMPY\1") + '\0' + bytes_of(length, endian::little) + dictionary + '\n' +
         number_bytes;
}

Values in_fortran_order(const Values& numbers, const std::vector<int>& shape) {
  Values result(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::size_t place = 0, c_stride = numbers.size(), fortran_stride = 1;
    for (const int length : shape) {
      c_stride /= length;
      place += i / c_stride % length * fortran_stride;
      fortran_stride *= length;
    }
    result[place] = numbers[i];
  }
  return result;
}

}  // namespace plaqos::oracle
