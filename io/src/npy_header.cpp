#include "npy_header.hpp"

#include <iomanip>
#include <plaqos/core/detail/precision.hpp>

namespace plaqos::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::uint32_t most_header_bytes = 1 << 16;
constexpr std::size_t most_axes = 32;

/// The value of `key` in a Python dictionary with no blanks and only single quotes.
std::string_view value_of(std::string_view dictionary, const std::string& key) {
  const std::size_t start = dictionary.find("'" + key + "':");
  require(start != std::string_view::npos, "its .npy header has no ", key);
  const std::string_view rest = dictionary.substr(start + key.size() + 3);
  const std::size_t tuple_end = rest.starts_with('(') ? rest.find(')') : 0;
  return rest.substr(0, rest.find_first_of(",}", tuple_end));
}

Shape parse_shape(std::string_view tuple) {
  require(tuple.starts_with('(') && tuple.ends_with(')'), "its shape is ", shown(tuple),
          ", not a tuple");
  std::istringstream items(std::string(tuple.substr(1, tuple.size() - 2)));
  Shape shape;
  for (std::string item; std::getline(items, item, ',');) {
    if (item.ends_with('L')) item.pop_back();  // Python 2's long integers
    shape.push_back(parse_number<int>("shape", item));
    require(shape.back() >= 0 && shape.size() <= most_axes, "its shape is ", shown(tuple),
            ", which no array has");
  }
  return shape;
}

void require_size(const NpyHeader& header, std::int64_t bytes) {
  double needed = 2 * real_bytes(header.precision);  // exact up to 8 PiB, and cannot overflow
  for (const std::int64_t length : header.shape) needed *= static_cast<double>(length);
  const auto found = static_cast<double>(bytes);
  require(needed == found, needed > found ? "it is truncated" : "it is too long", ": the shape ",
          tuple_text(header.shape), " needs ", std::setprecision(16), needed,
          " bytes of numbers, and it has ", bytes);
}

}  // namespace

bool is_npy(std::string_view start) { return start.starts_with(magic); }

NpyHeader parse_npy_header(const FileBytes& file) {
  require(file.size > 0, "it is empty");
  std::string start = file.at(0, 12);
  require(is_npy(start), "it is not a .npy file, such as numpy.save writes");
  require(start.size() == 12, "it is truncated inside its .npy header");
  const int version = static_cast<unsigned char>(start[6]);
  require(version >= 1 && version <= 3, "its .npy version is ", version, ", not 1, 2 or 3");
  if (version == 1) start[10] = start[11] = 0;  // its length has 16 bits
  const auto length = load_number<std::uint32_t>(&start[8], std::endian::little);
  require(length <= most_header_bytes, "its .npy header has ", length, " bytes; the limit is ",
          most_header_bytes);
  const std::int64_t first = version == 1 ? 10 : 12;
  std::string dictionary = file.at(first, length);
  require(dictionary.size() == length, "it is truncated inside its .npy header");
  std::erase_if(dictionary, [](char c) { return blanks.find(c) != std::string_view::npos; });
  std::replace(dictionary.begin(), dictionary.end(), '"', '\'');

  std::string type(value_of(dictionary, "descr"));
  std::erase(type, '\'');
  require(type == "<c16" || type == ">c16" || type == "<c8" || type == ">c8", "its dtype is ",
          shown(type), ", not complex128 or complex64; save array.astype(complex)");
  const std::string_view is_fortran = value_of(dictionary, "fortran_order");
  require(is_fortran == "False" || is_fortran == "True", "its fortran_order is ", shown(is_fortran),
          ", not True or False");
  NpyHeader header{parse_shape(value_of(dictionary, "shape")),
                   type.ends_with("c16") ? Precision::float64 : Precision::float32,
                   type[0] == '<' ? std::endian::little : std::endian::big, first + length,
                   is_fortran == "True" ? AxisOrder::fortran : AxisOrder::c};
  require_size(header, file.size - header.data_offset);
  return header;
}

std::string npy_header_bytes(const Shape& shape) {
  constexpr std::size_t alignment = 64, start_bytes = 10;
  std::string dictionary =
      text("{'descr': '", std::endian::native == std::endian::little ? '<' : '>',
           "c16', 'fortran_order': False, 'shape': ", tuple_text(shape), ", }");
  dictionary.append(alignment - 1 - (start_bytes + dictionary.size()) % alignment, ' ') += '\n';
  const auto length = static_cast<std::uint32_t>(dictionary.size());
  return text(magic, '\1', '\0', bytes_of(length, std::endian::little).substr(0, 2), dictionary);
}

std::string tuple_text(const Shape& shape) {
  std::string items;
  for (const std::int64_t length : shape) items += text(items.empty() ? "" : ", ", length);
  return "(" + items + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace plaqos::detail
