#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/field_span.hpp>

namespace plaqos::detail {
namespace {

std::size_t source_bytes(const FieldSpan& span) {
  return std::size_t{1} * span.records() * vector_bytes(span.precision);
}

const char* sites_name(Sites sites) {
  return sites == Sites::all ? "all sites" : sites == Sites::even ? "even sites" : "odd sites";
}

}  // namespace

int FieldSpan::records() const {
  return lattice->geometry.padded_half_volume() * components * (sites == Sites::all ? 2 : 1);
}

FieldSpan FieldSpan::on(Sites part) const {
  if (part == sites) return *this;
  require_sites(*this, Sites::all, "a field of which one parity is taken");
  FieldSpan result = *this;
  result.sites = part;
  result.data += parity_of(part) * source_bytes(result);
  return result;
}

FieldSpan FieldSpan::slice(int first_source, int count) const {
  FieldSpan result = *this;
  result.data += first_source * source_stride;
  result.sources = count;
  return result;
}

bool FieldSpan::overlaps(const FieldSpan& other) const {
  const std::less<const std::byte*> before;
  return before(data, other.data + source_bytes(other)) &&
         before(other.data, data + source_bytes(*this));
}

FieldStorage::FieldStorage(const LatticeState& lattice, const std::string& label,
                           const FieldLayout& layout)
    : span{layout, &lattice, nullptr, 0} {
  span.source_stride = source_bytes(span);
  buffer = lattice.allocate(label, span.source_stride * span.sources);
  span.data = buffer.data();
}

FieldStorage::FieldStorage(const std::string& label, const FieldSpan& model, Precision precision)
    : FieldStorage(*model.lattice, label,
                   {model.components, model.sources, model.sites, precision}) {}

void require_alike(const FieldSpan& a, const FieldSpan& b, const char* what) {
  require_same_lattice(*a.lattice, *b.lattice, what);
  require(a.components == b.components, what, " are different kinds of fermion");
  require(a.sources == b.sources, what, " hold ", a.sources, " and ", b.sources, " sources");
}

void require_sites(const FieldSpan& field, Sites sites, const char* what) {
  require(field.sites == sites, what, " must cover ", sites_name(sites), ", but covers ",
          sites_name(field.sites));
}

}  // namespace plaqos::detail
