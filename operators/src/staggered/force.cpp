// Smearing takes the thin links U to V, V to its projection W, and W to the fat and long links. The
// force is that chain run backwards, from outer products of the vectors to the derivative at U.
//
// A layer of staples is its own transpose as a function of its middle link, and the weights are
// symmetric in the order of the layers. So the derivative through the middle links is the smearing
// itself, applied to the derivative; only the sides of the staples need a kernel of their own.

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/boundary_phases.hpp>
#include <plaqos/operators/staggered/detail/staggered_dirac.hpp>
#include <plaqos/operators/staggered/force.hpp>

#include "staggered/force_steps.hpp"

namespace plaqos {
namespace detail {
namespace {

using enum LinkFormat;

HisqForceOptions checked_options(const Communicator& comm, HisqForceOptions options) {
  options.boundary = checked_phases(comm, options.boundary);
  comm.require_shared("the force filter", {options.filter});
  comm.require_shared("the force's options", {options.precision, options.link_format});
  require(options.filter >= 0, "the force filter cannot be negative");
  require(options.precision != Precision::fixed16,
          "the force is built in double and single precision, not in 16 bits");
  const LinkFormat format = options.link_format;
  require(format == automatic || format == reals12 || format == reals18,
          "the force reads thin links in 12 or 18 reals only");
  return options;
}

LinkFormat thin_link_format(const MatrixExtremes& extremes, LinkFormat wanted) {
  if (wanted == automatic) return shortest_side_format(extremes);
  require(wanted == reals18 || shortest_side_format(extremes) == reals12,
          "12 reals cannot hold these gauge links: they are ", extremes.su3_error(),
          " away from SU(3); reunitarise them, or use 18 reals or the automatic format");
  return wanted;
}

/// Terms that share a boundary. With an operator the vectors lack their odd half, which it makes.
struct TermGroup {
  const FermionField& vectors;
  std::vector<ForceTerm> terms;
  BoundaryPhases boundary;
  const StaggeredDirac* dirac = nullptr;
};

TermGroup group_of(const QuarkTerms& quark, const GaugeField& gauge, std::uint64_t thin_links) {
  const auto& dirac = as<StaggeredDirac>(quark.dirac.implementation());
  require_same_lattice(dirac.lattice().state(), gauge.lattice().state(),
                       "the operator and the links");
  const std::optional<HisqOrigin>& origin = dirac.links()->hisq;
  require(origin && origin->thin_links == thin_links,
          "the operator was not made from these links: make it again after they change");
  TermGroup group{quark.solutions, {}, dirac.links()->one_link.boundary(), &dirac};
  for (const double residue : quark.residues)
    group.terms.push_back({residue, origin->naik_epsilon});
  return group;
}

void require_terms(const LatticeState& lattice, const TermGroup& group) {
  const FieldShape& shape = group.vectors.shape();
  require_same_lattice(lattice, group.vectors.lattice().state(), "the force and the vectors");
  require(shape.kind == FermionKind::staggered, "the force vectors must be staggered");
  require_sites(group.vectors.span(), group.dirac != nullptr ? Sites::even : Sites::all,
                "the field of force vectors");
  lattice.comm.require_shared("the number of force terms", {group.terms.size()});
  require(std::ssize(group.terms) == shape.sources, "there are ", shape.sources,
          " force vectors but ", group.terms.size(), " terms");
  for (const ForceTerm& term : group.terms) {
    lattice.comm.require_shared("each residue and Naik epsilon", {term.residue, term.naik_epsilon});
  }
}

/// Roughly the largest outer product. Throws if a vector is not finite, or lacks a half.
double largest_product(const TermGroup& group) {
  const FieldSpan& vectors = group.vectors.span();
  const std::vector<double> even = require_finite(vectors.on(Sites::even), "force vector");
  const std::vector<double> odd =
      group.dirac != nullptr ? even : require_finite(vectors.on(Sites::odd), "force vector");
  double product = 0;
  for (int s = 0; s < vectors.sources; ++s) {
    require((even[s] == 0) == (odd[s] == 0), "force vector ", s, " is zero on all ",
            odd[s] == 0 ? "odd" : "even",
            " sites: it must hold X on even sites and D X on odd ones");
    product = std::max(product, std::abs(group.terms[s].residue) * even[s] * odd[s]);
  }
  return product;
}

/// Without the paths of one staple, whose sides would be counted from both nests.
NestedStaples forward_staples(const MatrixHalo& u, LinkFormat format, int mu, PathWeights weights) {
  weights.three_staple = 0;
  return {u, format, u, mu, weights};
}

}  // namespace

class ForcePlan {
 public:
  ForcePlan(const Lattice& lattice, const HisqForceOptions& options)
      : options_(checked_options(lattice.state().comm, options)),
        forward_(StapleRoom::make(lattice, options.precision, 2)),
        backward_(forward_.another()),
        v_(lattice, "once-smeared links", 4, options.precision),
        w_(lattice, "projected links", 4, options.precision),
        fat_bar_(lattice, "derivative at the fat links", 4, options.precision),
        long_bar_(lattice, "derivative at the long links", 4, options.precision),
        bar_(lattice, "derivative at the links", 4, options.precision) {
    if (options.precision == Precision::float32) {
      rounded_links_.emplace(lattice, "gauge links in single precision", 4, options.precision);
    }
    if (forward_.directions() == 4 && StapleRoom::is_spare(lattice, options.precision, 1)) {
      first_level_ = forward_.another();
    }
  }

  const BoundaryPhases& boundary() const { return options_.boundary; }

  ForceReport add(const MatrixField& momenta, double step, const MatrixField& links,
                  const std::vector<TermGroup>& groups) const {
    const LatticeState& lattice = v_.lattice().state();
    require_same_lattice(lattice, momenta.lattice().state(), "the force and the momenta");
    require_same_lattice(lattice, links.lattice().state(), "the force and the links");
    lattice.comm.require_shared("the step size", {step});
    for (const TermGroup& group : groups) require_terms(lattice, group);
    const MatrixExtremes extremes = require_finite(links, "the gauge links");
    const LinkFormat format = thin_link_format(extremes, options_.link_format);
    // The outer products are divided by a power of two, so that single precision holds them.
    double largest = 0;
    for (const TermGroup& group : groups) largest = std::max(largest, largest_product(group));
    const double scale = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;

    if (rounded_links_) copy_links(*rounded_links_, links);
    const MatrixHalo u(rounded_links_ ? *rounded_links_ : links);
    const std::optional<StapleLayers> first_layers = smear_first_level(u, format);
    project_to_unitary(w_, v_);
    const MatrixHalo w(w_);

    const PathWeights second_level = hisq_second_level(0);
    for (const TermGroup& group : groups) {
      start_from(group, scale, &group == &groups.front() ? Output::replace : Output::add);
    }
    add_long_link_derivative(bar_, long_bar_, w_);
    const MatrixHalo fat_bar(fat_bar_, 1, Fetch::next_loop);
    add_level_derivative(fat_bar, w, reals18, second_level);
    if (extremes.zero_links == ZeroLinks::some) {
      mend_lepage_term(bar_, w, fat_bar_, second_level.lepage);
    }
    const std::int64_t filtered =
        reverse_projection(v_, bar_, options_.filter, {w, fat_bar, second_level.lepage});
    add_level_derivative(MatrixHalo(v_, 1, Fetch::next_loop), u, format, hisq_first_level,
                         first_layers);

    const double norm = scale * force_norm(links, bar_);
    require(std::isfinite(step * norm), "the force is not finite: its vectors or the step are too ",
            "large, or a smeared link is singular and the filter is 0");
    add_force(momenta, step * scale, links, bar_);
    return {norm, filtered};
  }

 private:
  /// Makes V. Returns its layers, if they can be kept for the way back.
  std::optional<StapleLayers> smear_first_level(const MatrixHalo& u, LinkFormat format) const {
    const StapleRoom& room = first_level_ ? *first_level_ : forward_;
    for (int mu = 0; mu < 4; mu += room.directions()) {
      const NestedStaples staples = forward_staples(u, format, mu, hisq_first_level);
      const StapleLayers layers = staples.nest(room);
      staples.close(v_, Output::replace, layers, hisq_first_level.three_staple);
      if (first_level_) return layers;
    }
    return {};
  }

  /// The derivatives at the fat and the long links. A Naik epsilon changes only the weights of the
  /// one-link and three-link paths, so all terms share the rest of the way back.
  void start_from(const TermGroup& group, double scale, Output output) const {
    const FieldSpan& vectors = group.vectors.span();
    for_each_batch(vectors.sources, [&](int first, int count) {
      std::array<OuterProductSum, 3> sums{{{fat_bar_, 1, {}}, {bar_, 1, {}}, {long_bar_, 3, {}}}};
      for (int s = 0; s < count; ++s) {
        const ForceTerm& term = group.terms[first + s];
        const double weight = 2 * term.residue / scale;
        sums[0].weights[s] = weight;
        sums[1].weights[s] = weight * (hisq_second_level(term.naik_epsilon).one_link - 1);
        sums[2].weights[s] = weight * hisq_naik_weight(term.naik_epsilon);
      }
      const FieldSpan batch = vectors.slice(first, count);
      sum_outer_products(sums, first == 0 ? output : Output::add,
                         group.dirac != nullptr ? with_odd_half(batch, *group.dirac) : batch,
                         group.boundary);
    });
  }

  FieldSpan with_odd_half(const FieldSpan& even, const StaggeredDirac& dirac) const {
    if (!whole_vectors_ || whole_vectors_->shape().sources < even.sources) {
      whole_vectors_.emplace(v_.lattice(), FieldShape{.sources = even.sources});
    }
    const FieldSpan whole = whole_vectors_->span().slice(0, even.sources);
    assign(whole.on(Sites::even), even);
    dirac.hop(whole.on(Sites::odd), 1, whole, 0, whole);
    return whole;
  }

  /// Adds to bar_ what one level of smearing passes back to its links `u`.
  void add_level_derivative(const MatrixHalo& fat_bar, const MatrixHalo& u, LinkFormat format,
                            const PathWeights& weights,
                            const std::optional<StapleLayers>& kept = {}) const {
    for (int mu = 0; mu < 4; mu += forward_.directions()) {
      const StapleLayers forward =
          kept ? *kept : forward_staples(u, format, mu, weights).nest(forward_);
      const NestedStaples backward{u, format, fat_bar, mu, weights};
      const StapleLayers layers = backward.nest(backward_);
      backward.close(bar_, Output::add, layers);
      add_side_derivative(bar_, backward, forward, layers);
    }
  }

  HisqForceOptions options_;
  StapleRoom forward_, backward_;
  std::optional<StapleRoom> first_level_;  ///< for all directions, if there is memory to spare
  MatrixField v_, w_, fat_bar_, long_bar_;
  MatrixField bar_;  ///< the derivative at W, and later at U
  std::optional<MatrixField> rounded_links_;
  mutable std::optional<FermionField> whole_vectors_;
};

}  // namespace detail

HisqForce::HisqForce(const Lattice& lattice, const HisqForceOptions& options)
    : plan_(std::make_shared<detail::ForcePlan>(lattice, options)) {}

ForceReport HisqForce::add(MomentumField& momenta, double step, const GaugeField& gauge,
                           const FermionField& vectors, const std::vector<ForceTerm>& terms) const {
  return gauge.lattice().state().comm.guard([&] {
    return plan_->add(momenta.matrices(), step, gauge.links(),
                      {{vectors, terms, plan_->boundary()}});
  });
}

ForceReport HisqForce::add(MomentumField& momenta, double step, const GaugeField& gauge,
                           const std::vector<QuarkTerms>& quarks) const {
  return gauge.lattice().state().comm.guard([&] {
    gauge.lattice().state().comm.require_shared("the number of operators", {quarks.size()});
    detail::require(!quarks.empty(), "the force needs at least one operator");
    const std::uint64_t thin_links = fingerprint(gauge.links());
    std::vector<detail::TermGroup> groups;
    groups.reserve(quarks.size());
    for (const QuarkTerms& quark : quarks)
      groups.push_back(detail::group_of(quark, gauge, thin_links));
    return plan_->add(momenta.matrices(), step, gauge.links(), groups);
  });
}

}  // namespace plaqos
