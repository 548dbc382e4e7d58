// ILDG and SciDAC files: LIME records of XML around one record of links.

#include <iomanip>
#include <map>
#include <plaqos/comm/detail/rank_grid.hpp>
#include <pugixml.hpp>

#include "gauge_header.hpp"

namespace plaqos::detail {
namespace {

using std::endian;

constexpr std::uint32_t lime_magic = 0x456789AB;
constexpr int record_header_bytes = 144;
constexpr int most_records = 10'000;
constexpr int most_text_bytes = 1 << 20;

constexpr std::int64_t with_padding(std::int64_t bytes) { return (bytes + 7) / 8 * 8; }

struct Record {
  std::string type;
  std::int64_t offset, bytes;

  bool is_binary() const { return type == "ildg-binary-data" || type == "scidac-binary-data"; }
};

std::vector<Record> list_records(const FileBytes& file) {
  std::vector<Record> records;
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

std::string text_of(const FileBytes& file, const Record& record) {
  require(record.bytes <= most_text_bytes, "its record ", record.type, " has ", record.bytes,
          " bytes; the limit is ", most_text_bytes);
  const std::string bytes = file.at(record.offset, record.bytes);
  return bytes.substr(0, bytes.find('\0'));
}

/// The elements under the root of an XML record.
class Elements {
 public:
  Elements(const FileBytes& file, const Record& record) : type_(record.type) {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_string(text_of(file, record).c_str());
    require(parsed, "its record ", type_, " is not XML: ", parsed.description());
    for (const pugi::xml_node& element : document.document_element().children()) {
      const std::string_view name = element.name();
      values_.emplace(name.substr(name.find(':') + 1), trimmed(element.child_value()));
    }
  }

  bool has(const std::string& name) const { return values_.contains(name); }

  const std::string& value(const std::string& name) const {
    require(values_.count(name) == 1, "its record ", type_, " has ",
            has(name) ? "more than one <" : "no <", name, ">");
    return values_.find(name)->second;
  }

  template <class Number>
  Number number(const std::string& name) const {
    return parse_number<Number>("<" + name + ">", value(name));
  }

 private:
  std::string type_;
  std::multimap<std::string, std::string> values_;
};

/// The records that describe the binary one at `index`. Writers disagree on the flags that should
/// group them into messages, so this goes by position.
class Field {
 public:
  Field(const std::vector<Record>& records, std::size_t index) : records_(records), index_(index) {}

  const Record& data() const { return records_[index_]; }
  const Record* before(std::string_view type) const { return search(type, -1); }
  const Record* after(std::string_view type) const { return search(type, 1); }

 private:
  const Record* search(std::string_view type, int step) const {
    for (std::size_t i = index_ + step; i < records_.size() && !records_[i].is_binary();
         i += step) {
      if (records_[i].type == type) return &records_[i];
    }
    return nullptr;
  }

  const std::vector<Record>& records_;
  std::size_t index_;
};

/// Empty unless the record says that each site has four colour matrices.
std::optional<Precision> scidac_link_precision(const FileBytes& file, const Field& field) {
  const Record* record = field.before("scidac-private-record-xml");
  if (record == nullptr) return std::nullopt;
  const Elements xml(file, *record);
  if (!xml.has("precision") || (xml.value("precision") != "F" && xml.value("precision") != "D")) {
    return std::nullopt;
  }
  const Precision precision =
      xml.value("precision") == "F" ? Precision::float32 : Precision::float64;
  const int count = xml.number<int>("datacount");
  const bool holds_links = (count == 4 || count == 1) &&
                           xml.number<int>("typesize") == 72 * real_bytes(precision) / count;
  return holds_links ? std::optional(precision) : std::nullopt;
}

Field find_links(const FileBytes& file, const std::vector<Record>& records) {
  std::vector<Field> found;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Field field(records, i);
    if (records[i].type == "ildg-binary-data" ||
        (records[i].is_binary() && scidac_link_precision(file, field))) {
      found.push_back(field);
      require(found.size() == 1, "it holds more than one gauge field");
    }
  }
  require(!found.empty(), "it is a LIME file, but is truncated or holds no SU(3) gauge field");
  return found[0];
}

Coordinates scidac_extents(const Elements& xml) {
  std::istringstream stream(xml.value("dims"));
  std::vector<int> n;
  for (std::string word; stream >> word;) n.push_back(parse_number<int>("<dims>", word));
  require(n.size() == 4, "its <dims> is ", shown(xml.value("dims")), ", not four numbers");
  return {n[0], n[1], n[2], n[3]};
}

void read_ildg_format(const Elements& xml, GaugeHeader& header) {
  if (xml.has("field")) {
    require(xml.value("field") == "su3gauge", "its <field> is ", shown(xml.value("field")),
            ", not su3gauge");
  }
  const int bits = xml.number<int>("precision");
  require(bits == 32 || bits == 64, "its <precision> is ", bits, ", not 32 or 64");
  const int rows = xml.has("rows") ? xml.number<int>("rows") : 3;
  require(rows == 2 || rows == 3, "its <rows> is ", rows, ", not 2 or 3");
  header.encoding = {bits == 32 ? Precision::float32 : Precision::float64, endian::big, rows};
  for (int mu = 0; mu < 4; ++mu)
    header.extents[mu] = xml.number<int>(text('l', direction_name(mu)));
}

/// tmLQCD's record is free text, with a line "plaquette = 0.6".
std::optional<double> xlf_plaquette(const std::string& lines) {
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) {
    const std::string_view words = line;
    const std::size_t sign = words.find('=');
    if (sign != std::string::npos && trimmed(words.substr(0, sign)) == "plaquette") {
      return parse_number<double>("plaquette in xlf-info", words.substr(sign + 1));
    }
  }
  return std::nullopt;
}

enum Flags : std::uint32_t { middle = 0, begins_message = 0x8000, ends_message = 0x4000 };

std::string record_header(std::string type, std::uint64_t bytes, Flags flags) {
  const std::uint32_t version = 1 << 16;
  type.resize(128);
  return bytes_of(lime_magic, endian::big) + bytes_of(version | flags, endian::big) +
         bytes_of(bytes, endian::big) + type;
}

/// With the NUL that QIO's own files have.
std::string text_record(const std::string& type, const std::string& payload, Flags flags) {
  std::string record = record_header(type, payload.size() + 1, flags) + payload + '\0';
  record.resize(with_padding(static_cast<std::int64_t>(record.size())));
  return record;
}

template <class... Parts>
std::string xml_record(const std::string& type, Flags flags, const Parts&... parts) {
  return text_record(type, text(R"(<?xml version="1.0" encoding="UTF-8"?>)", parts...), flags);
}

}  // namespace

bool is_lime(std::string_view start) {
  return start.starts_with(bytes_of(lime_magic, endian::big));
}

GaugeHeader parse_lime(const FileBytes& file, const std::optional<Coordinates>& extents) {
  const std::vector<Record> records = list_records(file);
  const Field field = find_links(file, records);
  const Record& data = field.data();
  GaugeHeader header{
      .format = data.type == "ildg-binary-data" ? GaugeFormat::ildg : GaugeFormat::scidac,
      .encoding = {Precision::float64, endian::big},
      .data_offset = data.offset};

  const Record* format = field.before("ildg-format");
  if (format == nullptr) format = field.after("ildg-format");
  if (format != nullptr) {
    read_ildg_format(Elements(file, *format), header);
  } else {
    if (records[0].type == "scidac-private-file-xml") {
      header.extents = scidac_extents(Elements(file, records[0]));
    } else {
      require(extents.has_value(), "it does not state its extents; give them with --dims X,Y,Z,T ",
              "(in C++, ReadOptions::extents)");
      header.extents = *extents;
    }
    check_extents(header.extents);
    const bool is_half = 2 * data.bytes == header.data_bytes();
    header.encoding.precision = scidac_link_precision(file, field)
                                    .value_or(is_half ? Precision::float32 : Precision::float64);
  }
  require_data_bytes(header, data.bytes);

  if (const Record* record = field.after("scidac-checksum")) {
    const Elements xml(file, *record);
    header.checksum = {xml.number<std::uint32_t>("suma"), xml.number<std::uint32_t>("sumb")};
  }
  if (const Record* record = field.before("xlf-info")) {
    header.plaquette = xlf_plaquette(text_of(file, *record));
  }
  return header;
}

Framing frame_lime(const GaugeHeader& header) {
  const Coordinates& n = header.extents;
  const int bytes = real_bytes(header.encoding.precision);
  const char letter = bytes == 4 ? 'F' : 'D';
  const char* note = "<info>written by Plaqos</info>";
  std::string before =
      xml_record("scidac-private-file-xml", begins_message,
                 "<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>", n[0], ' ',
                 n[1], ' ', n[2], ' ', n[3], " </dims><volfmt>0</volfmt></scidacFile>") +
      xml_record("scidac-file-xml", ends_message, note) +
      // The record must have a date, and a true one would make equal links give unequal files.
      xml_record("scidac-private-record-xml", begins_message,
                 "<scidacRecord><version>1.1</version><date>Thu Jan  1 00:00:00 1970 UTC</date>",
                 "<recordtype>0</recordtype><datatype>QDP_", letter, "3_ColorMatrix</datatype>",
                 "<precision>", letter, "</precision><colors>3</colors><spins>1</spins><typesize>",
                 18 * bytes, "</typesize><datacount>4</datacount></scidacRecord>") +
      xml_record("scidac-record-xml", middle, note);
  if (header.format == GaugeFormat::ildg) {
    before += xml_record("ildg-format", middle, R"(<ildgFormat xmlns="http://www.lqcd.org/ildg">)",
                         "<version>1.0</version><field>su3gauge</field><precision>", 8 * bytes,
                         "</precision><lx>", n[0], "</lx><ly>", n[1], "</ly><lz>", n[2],
                         "</lz><lt>", n[3], "</lt></ildgFormat>") +
              text_record("ildg-data-lfn", "lfn://", middle);
  }
  before +=
      record_header(text(format_name(header.format), "-binary-data"), header.data_bytes(), middle);
  return {
      before,
      xml_record("scidac-checksum", ends_message, "<scidacChecksum><version>1.0</version><suma>",
                 std::hex, std::setfill('0'), std::setw(8), (*header.checksum)[0], "</suma><sumb>",
                 std::setw(8), (*header.checksum)[1], "</sumb></scidacChecksum>")};
}

}  // namespace plaqos::detail
