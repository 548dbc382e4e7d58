#include "lime_metadata.hpp"

#include "xml_record.hpp"

namespace plaqos::detail {
namespace {

constexpr const char* own_root = "plaqosMetadata";
constexpr const char* no_date = "unknown";
constexpr const char* no_lfn = "lfn://";

std::string boundary_element(int mu) { return text("boundary_", direction_name(mu)); }

/// Other programs fill this record with anything, XML or not.
bool is_own(const FileBytes& file, const LimeRecord& record) {
  const std::string start = file.at(record.offset, std::min<std::int64_t>(record.bytes, 100));
  return start.find(text('<', own_root, '>')) != std::string::npos;
}

GaugeMetadata own_metadata(const XmlRecord& xml) {
  GaugeMetadata metadata{.ensemble = unescaped(xml.words("ensemble")),
                         .trajectory = number_in<std::int64_t>(xml.words("trajectory")),
                         .lfn = unescaped(xml.words("lfn")),
                         .ensemble_label = unescaped(xml.words("ensemble_label")),
                         .date = unescaped(xml.words("date"))};
  for (int mu = 0; mu < 4; ++mu)
    metadata.boundaries[mu] = unescaped(xml.words(boundary_element(mu)));
  return metadata;
}

GaugeMetadata grid_metadata(const XmlRecord& xml) {
  GaugeMetadata metadata{.ensemble = xml.words("ensemble_id"),
                         .trajectory = number_in<std::int64_t>(xml.words("sequence_number")),
                         .lfn = xml.words("ildg_lfn"),
                         .ensemble_label = xml.words("ensemble_label"),
                         .date = xml.words("creation_date")};
  // Grid's checkpoints leave both at their defaults.
  if (metadata.ensemble.empty() && metadata.trajectory == 0) metadata.trajectory.reset();
  if (xml.has("boundary") && xml.items("boundary").size() == 4) {
    std::copy_n(xml.items("boundary").begin(), 4, metadata.boundaries.begin());
  }
  return metadata;
}

GaugeMetadata other_metadata(const FileBytes& file, const LimeField& field) {
  GaugeMetadata metadata{
      .trajectory = number_in<std::int64_t>(xlf_value(file, field, "trajectory nr")),
      .date = xlf_value(file, field, "date")};
  const LimeRecord* scidac = field.before("scidac-private-record-xml");
  if (metadata.date.empty() && scidac != nullptr) {
    const std::string date = XmlRecord(file, *scidac).words("date");
    if (date != no_date && date != "Thu Jan  1 00:00:00 1970 UTC") metadata.date = date;
  }
  return metadata;
}

GaugeMetadata writers_metadata(const FileBytes& file, const LimeField& field) try {
  const LimeRecord* user = field.before("scidac-record-xml");
  if (user != nullptr && is_own(file, *user)) return own_metadata({file, *user});
  const LimeRecord* grid = field.before("grid-format");
  return grid != nullptr ? grid_metadata({file, *grid}) : other_metadata(file, field);
} catch (const Error&) {  // a broken note is no reason to refuse sound links
  return {};
}

}  // namespace

GaugeMetadata lime_metadata(const FileBytes& file, const LimeField& field) {
  GaugeMetadata metadata = writers_metadata(file, field);
  // An archive that names a file appends this record, or rewrites it.
  for (const LimeRecord* record : {field.before("ildg-data-lfn"), field.after("ildg-data-lfn")}) {
    const std::string lfn(trimmed(record != nullptr ? text_of(file, *record) : ""));
    if (!lfn.empty() && lfn != no_lfn && lfn != trimmed(ildg_lfn(metadata))) metadata.lfn = lfn;
  }
  return metadata;
}

std::string xlf_value(const FileBytes& file, const LimeField& field, std::string_view key) {
  const LimeRecord* record = field.before("xlf-info");
  std::istringstream stream(record != nullptr ? text_of(file, *record) : "");
  for (std::string line; std::getline(stream, line);) {
    const std::string_view words = line;
    const std::size_t sign = words.find('=');
    if (sign == std::string::npos || trimmed(words.substr(0, sign)) != key) continue;
    const std::string_view value = trimmed(words.substr(sign + 1));
    if (!value.empty()) return std::string(value);
  }
  return "";
}

std::string metadata_record(const GaugeMetadata& metadata) {
  XmlElements elements{{"ensemble", escaped(metadata.ensemble)},
                       {"ensemble_label", escaped(metadata.ensemble_label)},
                       {"trajectory", metadata.trajectory ? text(*metadata.trajectory) : ""},
                       {"lfn", escaped(metadata.lfn)},
                       {"date", escaped(metadata.date)}};
  for (int mu = 0; mu < 4; ++mu) {
    elements.emplace_back(boundary_element(mu), escaped(metadata.boundaries[mu]));
  }
  return xml_record("scidac-record-xml", InMessage::middle, own_root, elements);
}

std::string scidac_date(const GaugeMetadata& metadata) {
  constexpr std::size_t most_bytes = 64;  // QIO reads this record into buffers of fixed size
  return metadata.date.empty() ? no_date : escaped(metadata.date).substr(0, most_bytes);
}

std::string ildg_lfn(const GaugeMetadata& metadata) {
  const std::string& lfn = metadata.lfn;
  const bool is_one_line =
      std::none_of(lfn.begin(), lfn.end(), [](unsigned char c) { return c < ' '; });
  return lfn.empty() ? no_lfn : is_one_line ? lfn : escaped(lfn);
}

}  // namespace plaqos::detail
