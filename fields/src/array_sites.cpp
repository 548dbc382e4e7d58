#include "array_sites.hpp"

#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

struct WantedAxis {
  std::int64_t extent;
  std::int64_t* stride;
};

template <class Axis>
std::vector<Axis> without_unit_axes(std::vector<Axis> axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  return axes;
}

template <class Axis>
std::string extents_text(const std::vector<Axis>& axes) {
  std::string list;
  for (const Axis& axis : axes) list += text(list.empty() ? "" : ", ", axis.extent);
  return "(" + list + ")";
}

}  // namespace

ArraySites::ArraySites(const StridedArray& array, const Geometry& geometry,
                       const SiteContents& contents)
    : geometry_(geometry),
      data_(array.data),
      vectors_(contents.vectors),
      precision_(array.precision),
      numbering_(array.numbering) {
  const auto given = without_unit_axes(array.axes);
  std::string tried;
  const auto fits = [&](std::vector<WantedAxis> wanted) {
    wanted.insert(wanted.begin(), {contents.sources, &source_stride_});
    wanted.insert(wanted.end(), {{contents.groups, &group_stride_},
                                 {contents.vectors, &vector_stride_},
                                 {3, &colour_stride_}});
    wanted = without_unit_axes(wanted);
    tried += (tried.empty() ? "" : " or ") + extents_text(wanted);
    const auto same_extent = [](const auto& a, const auto& b) { return a.extent == b.extent; };
    if (!std::ranges::equal(given, wanted, same_extent)) return false;
    for (std::size_t i = 0; i < given.size(); ++i) *wanted[i].stride = given[i].stride;
    return true;
  };

  std::vector<WantedAxis> tzyx;
  for (int mu = 3; mu >= 0; --mu) tzyx.push_back({geometry.extent[mu], &coordinate_strides_[mu]});
  if (fits({{geometry.volume, &site_stride_}})) return;
  if (numbering_ == SiteNumbering::lexicographic && fits(tzyx)) return;
  sites_ = contents.sites;
  if (sites_ != Sites::all && fits({{geometry.half_volume(), &site_stride_}})) return;
  fail("the View has extents ", extents_text(array.axes), ", but this rank's part of the field is ",
       tried);
}

ArraySites::ArraySites(std::complex<double>* values, int first_site, const Geometry& geometry,
                       const SiteContents& contents)
    : geometry_(geometry),
      data_(values),
      vectors_(contents.vectors),
      first_site_(first_site),
      site_stride_(3 * contents.vectors * contents.groups),
      group_stride_(3 * contents.vectors),
      vector_stride_(3),
      colour_stride_(1) {}

}  // namespace plaqos::detail
