#include "gauge_description.hpp"

namespace plaqos::app {
namespace {

/// What the file states and its data bear out.
std::string verified(const GaugeFileInfo& info) {
  const bool plaquette_ok = info.plaquette_ok.value_or(false);
  if (info.checksum_ok.value_or(false)) return plaquette_ok ? "checksum and plaquette" : "checksum";
  return plaquette_ok ? "plaquette" : "nothing";
}

std::vector<std::string> sign_names(const LinkSigns& signs) {
  std::vector<std::string> names;
  for (int mu = 0; mu < 4; ++mu) {
    if (signs.antiperiodic[mu]) names.push_back(std::string("antiperiodic-") + "xyzt"[mu]);
  }
  if (signs.staggered_phases) names.emplace_back("staggered-phases");
  return names;
}

void add_metadata(Report& report, const GaugeMetadata& metadata) {
  const auto add_if_stated = [&](const char* key, const std::string& words) {
    if (!words.empty()) report.add(key, words);
  };
  report.add("metadata", Report::Group{});
  add_if_stated("metadata/ensemble", metadata.ensemble);
  if (metadata.trajectory) report.add("metadata/trajectory", *metadata.trajectory);
  add_if_stated("metadata/lfn", metadata.lfn);
  add_if_stated("ensemble_label", metadata.ensemble_label);
  add_if_stated("date", metadata.date);
  if (metadata.boundaries != GaugeMetadata{}.boundaries) {
    report.add("boundaries", std::vector(metadata.boundaries.begin(), metadata.boundaries.end()));
  }
}

}  // namespace

void describe(Report& report, const GaugeFile& file) {
  const GaugeFileInfo& info = file.info;
  report.lattice = file.gauge.lattice();
  report.add("format", std::string(format_name(info.format)));
  report.add("bits", info.precision == Precision::float32 ? 32 : 64);
  report.add("dims_xyzt", file.gauge.lattice().extents());
  report.add("plaquette", plaquette(file.gauge));
  report.add("plaquette_spatial", spatial_plaquette(file.gauge));
  report.add("link_trace", link_trace(file.gauge));
  report.add("checksum", or_null(info.checksum));
  add_verdicts(report, "", info);
  report.add("verified", verified(info));
  report.add("su3", info.su3_error <= su3_tolerance);
  report.add("su3_error", info.su3_error);
  add_metadata(report, info.metadata);
}

void add_verdicts(Report& report, const std::string& prefix, const GaugeFileInfo& info) {
  report.add(prefix + "checksum_ok", or_null(info.checksum_ok));
  report.add(prefix + "plaquette_ok", or_null(info.plaquette_ok));
  report.add(prefix + "open_boundaries", info.open_boundaries);
  report.add(prefix + "signs", sign_names(info.signs));
}

}  // namespace plaqos::app
