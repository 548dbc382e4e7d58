#pragma once

#include <plaqos/io/gauge_file.hpp>

#include "lime_records.hpp"

// ILDG and SciDAC define a date and a logical file name. The rest each program keeps its own way.

namespace plaqos::detail {

/// From the records of Plaqos, Grid, tmLQCD, SciDAC and ILDG.
GaugeMetadata lime_metadata(const FileBytes& file, const LimeField& field);

/// From tmLQCD's record of free text, with lines such as "plaquette = 0.6"; empty if it is absent.
std::string xlf_value(const FileBytes& file, const LimeField& field, std::string_view key);

/// The scidac-record-xml in which Plaqos keeps all of it.
std::string metadata_record(const GaugeMetadata& metadata);

/// For the places where other programs look, which may not be empty.
std::string scidac_date(const GaugeMetadata& metadata);
std::string ildg_lfn(const GaugeMetadata& metadata);

}  // namespace plaqos::detail
