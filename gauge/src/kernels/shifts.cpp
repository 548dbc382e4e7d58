#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/fields/fermion_halo.hpp>
#include <plaqos/fields/kokkos_accessors.hpp>
#include <plaqos/gauge/shifts.hpp>

namespace plaqos {
namespace detail {

Depth depth_of_shift(const Lattice& lattice, Leg leg) {
  lattice.state().comm.require_shared("the direction and the steps of a shift",
                                      {leg.mu, leg.steps});
  require(leg.steps >= -most_sites_per_direction && leg.steps <= most_sites_per_direction,
          "a shift has at most ", most_sites_per_direction, " steps, not ", leg.steps);
  return Depth::along(leg.mu, std::abs(leg.steps));
}

StraightLinks::StraightLinks(const GaugeField& gauge, const Lattice& lattice, Leg leg)
    : u(with_halo(gauge, depth_of_shift(gauge.lattice(), leg), Fetch::once)) {
  require_same_lattice(gauge.lattice().state(), lattice.state(), "the links and the field");
}

namespace {

template <class Links>
struct ShiftFermions {
  FermionAccessor<Access::read_write> out;
  FermionHalo in;
  Links links;
  Leg leg;
  int sources, components;

  PLAQOS_INLINE void operator()(const Site& x) const {
    const auto factor = links(x, leg);
    const Site from = x.step(leg.mu, leg.steps);
    for (int source = 0; source < sources; ++source) {
      for (int k = 0; k < components; ++k) out.store(x, source, k, factor * in(from, source, k));
    }
  }
};

template <class Links>
FermionField shifted_fermions(const FermionField& field, const Links& links, Leg leg,
                              const BoundaryPhases& boundary) {
  const Lattice& lattice = field.lattice();
  const FermionHalo in = with_halo(field, depth_of_shift(lattice, leg), boundary, Fetch::once);
  FieldShape shape = field.shape();
  if (leg.steps % 2 != 0) shape.sites = opposite(shape.sites);
  FermionField out(lattice, shape);
  for_each_site(lattice, shape.sites, "plaqos::shift_fermions",
                ShiftFermions<Links>{accessor(out), in, links, leg, shape.sources,
                                     components_of(shape.kind)});
  return out;
}

}  // namespace
}  // namespace detail

FermionField shift(const FermionField& field, int mu, int steps, const BoundaryPhases& boundary) {
  return detail::shifted_fermions(field, detail::NoLinks{}, {mu, steps}, boundary);
}

FermionField covariant_shift(const GaugeField& gauge, const FermionField& field, int mu, int steps,
                             const BoundaryPhases& boundary) {
  const detail::StraightLinks links(gauge, field.lattice(), {mu, steps});
  return detail::shifted_fermions(field, links, {mu, steps}, boundary);
}

}  // namespace plaqos
