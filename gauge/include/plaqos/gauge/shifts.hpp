#pragma once

#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/gauge/path.hpp>

// Whole fields moved along direction mu. Each call is collective, and returns a new field.

namespace plaqos {

namespace detail {

/// Throws unless all ranks pass the same valid leg.
Depth depth_of_shift(const Lattice& lattice, Leg leg);

/// What multiplies the shifted values: nothing, or the links that lead to them.
struct Unchanged {
  template <class T>
  PLAQOS_INLINE const T& operator*(const T& value) const {
    return value;
  }
};
struct NoLinks {
  PLAQOS_INLINE Unchanged operator()(const Site& /*x*/, Leg /*leg*/) const { return {}; }
};
struct StraightLinks {
  LinkHalo u;

  StraightLinks(const GaugeField& gauge, const Lattice& lattice, Leg leg);
  PLAQOS_INLINE ColourMatrix<double> operator()(const Site& x, Leg leg) const {
    return extended(ColourMatrix<double>::identity(), u, x, leg);
  }
};

template <class T, class Links>
struct ShiftValues {
  Field<T> out;
  Halo<T> in;
  Links links;
  Leg leg;

  PLAQOS_INLINE void operator()(const Site& x) const {
    const auto factor = links(x, leg);
    for (int k = 0; k < in.count(); ++k) out.store(x, k, factor * in(x.step(leg.mu, leg.steps), k));
  }
};

template <class T, class Links>
Field<T> shifted_values(const Field<T>& field, const Links& links, Leg leg) {
  const Halo<T> in = with_halo(field, depth_of_shift(field.lattice(), leg), Fetch::once);
  const Field<T> out(field.lattice(), field.count());
  for_each_site(field.lattice(), "plaqos::shift", ShiftValues<T, Links>{out, in, links, leg});
  return out;
}

}  // namespace detail

/// out(x) = field(x + steps mu), with periodic boundaries.
template <PlainType T>
Field<T> shift(const Field<T>& field, int mu, int steps = 1) {
  return detail::shifted_values(field, detail::NoLinks{}, {mu, steps});
}

/// What a link multiplies from the left: a colour vector, a spinor or a colour matrix of doubles.
template <class T>
concept Coloured = requires(ColourMatrix<double> u, T value) {
  requires std::same_as<typename T::Scalar, Complex<double>>;
  { u* value } -> std::same_as<T>;
};

/// The same, multiplied from the left by the links from x to x + steps mu.
template <Coloured T>
Field<T> covariant_shift(const GaugeField& gauge, const Field<T>& field, int mu, int steps = 1) {
  const detail::StraightLinks links(gauge, field.lattice(), {mu, steps});
  return detail::shifted_values(field, links, {mu, steps});
}

/// The same two for fermions, with the boundary's phases. An odd number of steps takes a field on
/// one parity to the other.
FermionField shift(const FermionField& field, int mu, int steps = 1,
                   const BoundaryPhases& boundary = antiperiodic_time);
FermionField covariant_shift(const GaugeField& gauge, const FermionField& field, int mu,
                             int steps = 1, const BoundaryPhases& boundary = antiperiodic_time);

}  // namespace plaqos
