// ILDG and SciDAC files: LIME records of XML around one record of links.

#include <iomanip>
#include <iterator>
#include <plaqos/comm/detail/rank_grid.hpp>

#include "gauge_header.hpp"
#include "lime_metadata.hpp"
#include "xml_record.hpp"

namespace plaqos::detail {
namespace {

using std::endian;

/// Empty unless the record says that each site has four colour matrices.
std::optional<Precision> scidac_link_precision(const FileBytes& file, const LimeField& field) {
  const LimeRecord* record = field.before("scidac-private-record-xml");
  if (record == nullptr) return std::nullopt;
  const XmlRecord xml(file, *record);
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

LimeField find_links(const FileBytes& file, const std::vector<LimeRecord>& records) {
  std::vector<LimeField> found;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const LimeField field(records, i);
    if (records[i].type == "ildg-binary-data" ||
        (records[i].is_binary() && scidac_link_precision(file, field))) {
      found.push_back(field);
      require(found.size() == 1, "it holds more than one gauge field");
    }
  }
  require(!found.empty(), "it is a LIME file, but is truncated or holds no SU(3) gauge field");
  return found[0];
}

Coordinates four_extents(const std::string& element, const std::vector<std::string>& words) {
  require(words.size() == 4, "its ", element, " has ", words.size(), " numbers, not four");
  Coordinates extents{};
  for (int mu = 0; mu < 4; ++mu) extents[mu] = parse_number<int>(element, words[mu]);
  return extents;
}

/// Of a file without an ildg-format record.
Coordinates other_extents(const FileBytes& file, const LimeRecord& first, const LimeField& field,
                          const std::optional<Coordinates>& given) {
  if (first.type == "scidac-private-file-xml") {
    std::istringstream stream(XmlRecord(file, first).value("dims"));
    return four_extents("<dims>", {std::istream_iterator<std::string>(stream), {}});
  }
  if (const LimeRecord* record = field.before("grid-format")) {
    return four_extents("<dimension>", XmlRecord(file, *record).items("dimension"));
  }
  require(given.has_value(), "it does not state its extents; give them with --dims X,Y,Z,T ",
          "(in C++, ReadOptions::extents)");
  return *given;
}

void read_ildg_format(const XmlRecord& xml, GaugeHeader& header) {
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

std::string hexadecimal(std::uint32_t word) {
  return text(std::hex, std::setfill('0'), std::setw(8), word);
}

}  // namespace

GaugeHeader parse_lime(const FileBytes& file, const std::optional<Coordinates>& extents) {
  const std::vector<LimeRecord> records = list_records(file);
  const LimeField field = find_links(file, records);
  const LimeRecord& data = field.data();
  GaugeHeader header{
      .format = data.type == "ildg-binary-data" ? GaugeFormat::ildg : GaugeFormat::scidac,
      .encoding = {Precision::float64, endian::big},
      .data_offset = data.offset};

  if (const LimeRecord* format = field.around("ildg-format")) {
    read_ildg_format(XmlRecord(file, *format), header);
  } else {
    header.extents = other_extents(file, records[0], field, extents);
    check_extents(header.extents);
    const bool is_half = 2 * data.bytes == header.data_bytes();
    header.encoding.precision = scidac_link_precision(file, field)
                                    .value_or(is_half ? Precision::float32 : Precision::float64);
  }
  require_data_bytes(header, data.bytes);

  if (const LimeRecord* record = field.after("scidac-checksum")) {
    const XmlRecord xml(file, *record);
    header.checksum = {xml.number<std::uint32_t>("suma"), xml.number<std::uint32_t>("sumb")};
  }
  const std::string plaquette = xlf_value(file, field, "plaquette");
  if (!plaquette.empty()) header.plaquette = parse_mean("plaquette in xlf-info", plaquette);
  header.metadata = lime_metadata(file, field);
  return header;
}

Framing frame_lime(const GaugeHeader& header) {
  using enum InMessage;
  const Coordinates& n = header.extents;
  const int bytes = real_bytes(header.encoding.precision);
  const std::string letter = bytes == 4 ? "F" : "D";
  std::string before = xml_record("scidac-private-file-xml", first, "scidacFile",
                                  {{"version", "1.1"},
                                   {"spacetime", "4"},
                                   {"dims", text(n[0], ' ', n[1], ' ', n[2], ' ', n[3], ' ')},
                                   {"volfmt", "0"}}) +
                       xml_record("scidac-file-xml", last, "info", {{"creator", "Plaqos"}}) +
                       xml_record("scidac-private-record-xml", first, "scidacRecord",
                                  {{"version", "1.1"},
                                   {"date", scidac_date(header.metadata)},
                                   {"recordtype", "0"},
                                   {"datatype", "QDP_" + letter + "3_ColorMatrix"},
                                   {"precision", letter},
                                   {"colors", "3"},
                                   {"spins", "1"},
                                   {"typesize", text(18 * bytes)},
                                   {"datacount", "4"}}) +
                       metadata_record(header.metadata);
  if (header.format == GaugeFormat::ildg) {
    before += xml_record("ildg-format", middle, "ildgFormat",
                         {{"version", "1.0"},
                          {"field", "su3gauge"},
                          {"precision", text(8 * bytes)},
                          {"lx", text(n[0])},
                          {"ly", text(n[1])},
                          {"lz", text(n[2])},
                          {"lt", text(n[3])}},
                         "http://www.lqcd.org/ildg") +
              text_record("ildg-data-lfn", ildg_lfn(header.metadata), middle);
  }
  before +=
      record_header(text(format_name(header.format), "-binary-data"), header.data_bytes(), middle);
  return {before, xml_record("scidac-checksum", last, "scidacChecksum",
                             {{"version", "1.0"},
                              {"suma", hexadecimal((*header.checksum)[0])},
                              {"sumb", hexadecimal((*header.checksum)[1])}})};
}

}  // namespace plaqos::detail
