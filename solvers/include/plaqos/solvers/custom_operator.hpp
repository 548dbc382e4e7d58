#pragma once

#include <concepts>
#include <functional>
#include <plaqos/operators/dirac_operator.hpp>

// The caller's own operators and preconditioners, in a form that `solve` takes.

namespace plaqos {

namespace detail {

template <class T>
concept AppliesAdjoint = requires(T& map, FermionField& out, const FermionField& in) {
  map.apply(out, in, Dagger::yes);
};

template <class T>
concept Applies = requires(T& map, FermionField& out, const FermionField& in) {
  map.apply(out, in);
};

}  // namespace detail

/// Something that sets `out` from `in`: by `apply(out, in, dagger)` if it has an adjoint, and else
/// by `apply(out, in)` or by being called as `(out, in)`. Every `DiracOperator` is one.
///
/// The two are distinct fields of one shape, with up to twelve sources, in double precision or in
/// that of the solver's iterations. The call is collective. It must set all of `out`, treat every
/// source alike, and do its work on the lattice's queue or finish it before returning. What it
/// throws on one rank is thrown on all, as an `Error` with the same message. If the others are
/// waiting for that rank in a collective call of the map's, the job is aborted with the message.
template <class T>
concept FieldMap = std::move_constructible<T> &&
    (detail::AppliesAdjoint<T> || detail::Applies<T> ||
     std::invocable<T&, FermionField&, const FermionField&>);

namespace detail {

struct AnyFieldMap {
  std::function<void(FermionField&, const FermionField&, Dagger)> apply;
  bool has_adjoint;
};

template <FieldMap Map>
AnyFieldMap any_field_map(Map map) {
  const auto apply = [held = std::make_shared<Map>(std::move(map))](
                         FermionField& out, const FermionField& in,
                         [[maybe_unused]] Dagger dagger) {
    if constexpr (AppliesAdjoint<Map>) {
      held->apply(out, in, dagger);
    } else if constexpr (Applies<Map>) {
      held->apply(out, in);
    } else {
      (*held)(out, in);
    }
  };
  return {apply, AppliesAdjoint<Map>};
}

}  // namespace detail

enum class Spectrum {
  any,
  positive  ///< the operator is Hermitian and positive, so CG applies to it directly
};

struct CustomOptions {
  FermionKind kind = FermionKind::staggered;
  /// Of the fields that the map is given. With one parity the map is also the Schur form on that,
  /// and the operator is 1 on the other. With all sites there is no Schur form.
  Sites sites = Sites::all;
  Spectrum spectrum = Spectrum::any;
};

/// A linear map of the caller's as an operator; its copies share the map. `Solver::automatic` is
/// CG, but GCR for an operator that is not positive and has no adjoint.
class CustomOperator : public DiracOperator {
 public:
  template <FieldMap Map>
  CustomOperator(const Lattice& lattice, Map map, const CustomOptions& options = {})
      : CustomOperator(lattice, detail::any_field_map(std::move(map)), options) {}

 private:
  CustomOperator(const Lattice& lattice, detail::AnyFieldMap map, const CustomOptions& options);
};

/// An operator together with a preconditioner. It applies as that operator does, and `solve` uses
/// the preconditioner, by default in flexible GCR. That of a `Multigrid` is followed by its cycle.
///
/// With GCR, and with CG on a positive system, the preconditioner may be nonlinear, as an inner
/// solve is. BiCGStab needs a linear one, and CG on any other system its adjoint too.
class Preconditioned : public DiracOperator {
 public:
  /// `inverse` approximates M⁻¹, or for a single parity the inverse of the Schur form on that.
  template <FieldMap Map>
  Preconditioned(const DiracOperator& dirac, Map inverse, Sites sites = Sites::all)
      : Preconditioned(dirac, detail::any_field_map(std::move(inverse)), sites) {}

 private:
  Preconditioned(const DiracOperator& dirac, detail::AnyFieldMap inverse, Sites sites);
};

}  // namespace plaqos
