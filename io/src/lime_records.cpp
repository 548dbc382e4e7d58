#include "lime_records.hpp"

#include "gauge_header.hpp"

namespace plaqos::detail {
namespace {

using std::endian;

constexpr std::uint32_t lime_magic = 0x456789AB;
constexpr int record_header_bytes = 144;
constexpr int most_records = 10'000;
constexpr int most_text_bytes = 1 << 20;

constexpr std::int64_t with_padding(std::int64_t bytes) { return (bytes + 7) / 8 * 8; }

}  // namespace

bool is_lime(std::string_view start) {
  return start.starts_with(bytes_of(lime_magic, endian::big));
}

std::vector<LimeRecord> list_records(const FileBytes& file) {
  std::vector<LimeRecord> records;
  for (std::int64_t offset = 0; offset < file.size;) {
    const std::string header = file.at(offset, record_header_bytes);
    const bool is_whole = header.size() == record_header_bytes;
    if (!is_whole && trimmed(header).empty()) break;  // an editor's last line end
    require(is_whole, "it is truncated inside the header of LIME record ", records.size() + 1);
    require(is_lime(header), "it is corrupt: no LIME record starts at byte ", offset);
    require(records.size() < most_records, "it has more than ", most_records, " LIME records");
    offset += record_header_bytes;
    const std::string type = header.substr(16, header.find('\0', 16) - 16);
    const auto bytes = load_number<std::uint64_t>(&header[8], endian::big);
    require(bytes <= static_cast<std::uint64_t>(file.size - offset), "it is truncated: its record ",
            shown(type), " needs ", bytes, " bytes, and ", file.size - offset, " are left");
    records.push_back({type, offset, static_cast<std::int64_t>(bytes)});
    offset += with_padding(records.back().bytes);
  }
  return records;
}

std::string text_of(const FileBytes& file, const LimeRecord& record) {
  require(record.bytes <= most_text_bytes, "its record ", record.type, " has ", record.bytes,
          " bytes; the limit is ", most_text_bytes);
  const std::string bytes = file.at(record.offset, record.bytes);
  return bytes.substr(0, bytes.find('\0'));
}

std::string record_header(std::string type, std::uint64_t bytes, InMessage place) {
  const std::uint32_t version = 1 << 16;
  type.resize(128);
  return bytes_of(lime_magic, endian::big) +
         bytes_of(version | static_cast<std::uint32_t>(place), endian::big) +
         bytes_of(bytes, endian::big) + type;
}

std::string text_record(const std::string& type, const std::string& payload, InMessage place) {
  std::string record = record_header(type, payload.size() + 1, place) + payload + '\0';
  record.resize(with_padding(static_cast<std::int64_t>(record.size())));
  return record;
}

}  // namespace plaqos::detail
