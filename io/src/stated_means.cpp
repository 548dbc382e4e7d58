#include "stated_means.hpp"

#include <cmath>
#include <iomanip>
#include <plaqos/fields/detail/gauge_means.hpp>

#include "link_pattern.hpp"

namespace plaqos::detail {
namespace {

GaugeMeans means_if_negated(const MatrixField& links, const LinkSigns& signs, LinkRows rows) {
  negate(links, signs, rows);
  const GaugeMeans means = gauge_means(links);
  negate(links, signs, rows);
  return means;
}

LinkSigns signs_that_fit_header(const GaugeHeader& header, const MatrixField& links) {
  const bool is_open = find_pattern(links).is_open;
  LinkSigns found;
  for (int bits = 1; bits < 1 << sign_bits; ++bits) {
    const LinkSigns signs = signs_of_bits(bits);
    if (is_open && signs.antiperiodic[3]) continue;
    negate(links, signs, LinkRows::third);
    const bool fits = contradiction(header, links, signs).empty();
    negate(links, signs, LinkRows::third);
    if (!fits) continue;
    require(found == LinkSigns{}, "its links seem to carry an antiperiodic sign or staggered ",
            "phases, but two rows do not show which; have it written with three");
    found = signs;
  }
  return found;
}

LinkSigns signs_that_raise_plaquette(const MatrixField& links) {
  // On disordered links, taking out signs that are not there moves each plaquette that they touch
  // by 1/3 or less, at random. Signs that are there cost 8/9 of its value.
  constexpr double scatter = 1.0 / 3, least_deviations = 6;
  const Lattice& lattice = links.lattice();
  const double plaquettes = 6 * static_cast<double>(lattice.volume());
  double best = gauge_means(links).plaquette;
  int found = 0;
  for (int bit = sign_bits - 1; bit >= 0; --bit) {
    const double touched = bit < 4 ? plaquettes / 2 / lattice.extents()[bit] : plaquettes;
    const int bits = found | 1 << bit;
    const double value =
        means_if_negated(links, signs_of_bits(bits), LinkRows::first_two).plaquette;
    if ((value - best) * plaquettes < least_deviations * scatter * std::sqrt(touched)) continue;
    best = value;
    found = bits;
  }
  return signs_of_bits(found);
}

}  // namespace

std::string contradiction(const GaugeHeader& header, const MatrixField& links,
                          const LinkSigns& signs) {
  if (!header.plaquette && !header.link_trace) return {};
  const GaugeMeans means = gauge_means(links);
  const auto compare = [&](const char* what, const std::optional<StatedMean>& stated,
                           double GaugeMeans::*mean) {
    if (!stated) return std::string();
    const auto agrees = [&](double value) {
      return std::abs(value - stated->value) <= stated->tolerance;
    };
    const double found = means.*mean;
    if (agrees(found) ||
        (signs != LinkSigns{} && agrees(means_if_negated(links, signs, LinkRows::all).*mean))) {
      return std::string();
    }
    return text(std::setprecision(12), "wrong ", what, ": it states ", stated->value,
                ", and its links give ", found);
  };
  const std::string words = compare("plaquette", header.plaquette, &GaugeMeans::plaquette);
  return words.empty() ? compare("link trace", header.link_trace, &GaugeMeans::link_trace) : words;
}

LinkSigns signs_of_two_rows(const GaugeHeader& header, const MatrixField& links) {
  return header.plaquette ? signs_that_fit_header(header, links)
                          : signs_that_raise_plaquette(links);
}

}  // namespace plaqos::detail
