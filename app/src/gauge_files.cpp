#include "gauge_files.hpp"

#include <filesystem>

namespace plaqos::app {
namespace {

using enum GaugeFormat;

std::vector<std::pair<std::string, GaugeFormat>> format_table(
    const std::vector<GaugeFormat>& formats) {
  std::vector<std::pair<std::string, GaugeFormat>> table;
  table.reserve(formats.size());
  for (const GaugeFormat format : formats) table.emplace_back(format_name(format), format);
  return table;
}

const auto read_formats = format_table({milc, nersc, ildg, scidac, openqcd, ddalphaamg});
const auto written_formats = format_table({ildg, milc, nersc, scidac, openqcd});

const std::vector<std::pair<std::string, ReadLinks>> link_choices{{"su3", ReadLinks::su3},
                                                                  {"stored", ReadLinks::as_stored}};
const std::vector<std::pair<std::string, Precision>> bit_choices{{"32", Precision::float32},
                                                                 {"64", Precision::float64}};

FileProgress shown_on(ProgressLine& line, const std::string& activity) {
  return [&line, activity](double share) {
    line.show(activity + ": " + std::to_string(static_cast<int>(100 * share)) + "%");
  };
}

GaugeFile read_with_progress(const std::string& path, ReadOptions options) {
  ProgressLine line;
  options.progress = shown_on(line, "reading");
  return read_gauge_file(path, MPI_COMM_WORLD, options);
}

Report::Value verdict(const std::optional<bool>& is_right) {
  return is_right ? Report::Value(*is_right) : Report::Value(nullptr);
}

/// What the file states and its data bear out.
std::string verified(const GaugeFileInfo& info) {
  const bool plaquette_ok = info.plaquette_ok.value_or(false);
  if (info.checksum_ok.value_or(false)) return plaquette_ok ? "checksum and plaquette" : "checksum";
  return plaquette_ok ? "plaquette" : "nothing";
}

}  // namespace

std::vector<Argument> GaugeReader::arguments() {
  return {{"--dims", &dims_, "Extents X,Y,Z,T, for a file that does not state them"},
          {"--input-format", &format_, "The file's format (default: told from its content)",
           names_of(read_formats)},
          {"--ignore-checksum", &ignore_checksum_,
           "Read on if the file's checksum or stated plaquette is wrong"},
          {"--links", &links_,
           std::string("Bring rounded links back to SU(3), or keep them as stored (default: ") +
               (default_links_ == ReadLinks::su3 ? "su3)" : "stored)"),
           names_of(link_choices)}};
}

GaugeFile GaugeReader::read(const std::string& path, const LatticeOptions& lattice_options) const {
  GaugeFile file = read_with_progress(
      path, {.lattice = lattice_options,
             .extents = dims_,
             .format = format_ ? std::optional(chosen(read_formats, format_)) : std::nullopt,
             .on_mismatch = ignore_checksum_ ? OnMismatch::read_on : OnMismatch::refuse,
             .links = links_ ? chosen(link_choices, links_) : default_links_});
  // Full 64-bit links may have been rounded in an earlier file, and only this flag changes them.
  if (links_ == "su3" && file.info.precision == Precision::float64) reunitarise(file.gauge);
  return file;
}

std::vector<Argument> GaugeWriter::arguments() {
  return {
      {"--format", &format_, "Of the new file (default: ildg)", names_of(written_formats)},
      {"--bits", &bits_, "Of each number (default: all that the links have and the format holds)",
       names_of(bit_choices)}};
}

GaugeFormat GaugeWriter::format() const { return chosen(written_formats, format_); }

std::optional<Precision> GaugeWriter::only_precision() const {
  if (format() == milc) return Precision::float32;
  if (format() == openqcd) return Precision::float64;
  return std::nullopt;
}

void GaugeWriter::check() const {
  if (bits_ && only_precision() && only_precision() != chosen(bit_choices, bits_)) {
    throw Error("--format " + *format_ + " does not hold --bits " + *bits_);
  }
}

Report GaugeWriter::write(const std::string& path, GaugeField gauge, Precision precision,
                          const LatticeOptions& lattice_options) const {
  {
    const GaugeField links = std::move(gauge);
    ProgressLine line;
    write_gauge(
        path, links,
        {.format = format(),
         .precision = bits_ ? chosen(bit_choices, bits_) : only_precision().value_or(precision),
         .progress = shown_on(line, "writing")});
  }
  return describe(read_with_progress(
      path, {.lattice = lattice_options, .format = format(), .links = ReadLinks::as_stored}));
}

Report describe(const GaugeFile& file) {
  const GaugeFileInfo& info = file.info;
  return {{{"format", std::string(format_name(info.format))},
           {"bits", std::int64_t{info.precision == Precision::float32 ? 32 : 64}},
           {"dims_xyzt", file.gauge.lattice().extents()},
           {"plaquette", plaquette(file.gauge)},
           {"link_trace", link_trace(file.gauge)},
           {"checksum_ok", verdict(info.checksum_ok)},
           {"plaquette_ok", verdict(info.plaquette_ok)},
           {"verified", verified(info)},
           {"su3", info.su3_error <= su3_tolerance},
           {"su3_error", info.su3_error}}};
}

void require_output(const std::string& output,
                    const std::vector<std::optional<std::string>>& inputs) {
  require_writable(output);
  for (const std::optional<std::string>& input : inputs) {
    std::error_code absent;
    if (input && std::filesystem::equivalent(output, *input, absent)) {
      throw Error("cannot write '" + output + "': it is the same file as the input '" + *input +
                  "'");
    }
  }
}

}  // namespace plaqos::app
