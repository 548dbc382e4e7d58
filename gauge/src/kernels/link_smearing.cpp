#include <plaqos/fields/site_loops.hpp>
#include <plaqos/gauge/link_smearing.hpp>

#include "link_updates.hpp"
#include "su3_functions.hpp"
#include "su3_staples.hpp"

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

struct StoutLinks {
  Matrices<double> out;
  LinkHalo u;
  PlaquetteStaples staples;
  double rho;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    if (mu >= staples.directions) return out.store(x, mu, u(x, mu));
    const Matrix rotation = su3_exponential(rho * ascent(staples, u, x, mu));
    out.store(x, mu, rotation * u(x, mu));
  }
};

/// HYP's inner and middle levels have three matrices on each link, one for each direction across
/// it. The inner one has staples in that direction alone, and the middle one in the other two.
enum class Level { ape, hyp_inner, hyp_middle, hyp_outer };

/// Where those levels keep the matrix of direction mu that belongs to direction nu.
PLAQOS_INLINE int paired(int mu, int nu) { return 4 * (nu > mu ? nu - 1 : nu) + mu; }

/// One APE step with staples made of `in`: the thin links, or the level of HYP below.
struct ProjectedLinks {
  Matrices<double> out, thin;
  LinkHalo in;
  Level level;
  double alpha;
  int directions;
  int which = 0;  ///< of a link's three matrices

  PLAQOS_INLINE bool has_staples(int mu, int nu) const {
    if (level == Level::hyp_inner) return nu == across(mu, which);
    return level != Level::hyp_middle || nu != across(mu, which);
  }

  /// The matrix of `in` that serves in direction `along`, in a staple that also goes along `other`.
  PLAQOS_INLINE int matrix_of(int mu, int along, int other) const {
    if (level == Level::hyp_outer) return paired(along, other);
    if (level == Level::hyp_middle) return paired(along, 6 - along - other - across(mu, which));
    return along;
  }

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    if (mu >= directions) return out.store(x, mu, thin(x, mu));
    Matrix sum{};
    int staples = 0;
    for (int k = 0; k < directions - 1; ++k) {
      const int nu = across(mu, k);
      if (!has_staples(mu, nu)) continue;
      const auto sides = [&](const Site& y, int /*nu*/) { return in(y, matrix_of(mu, nu, mu)); };
      sum = add_staples(sum, sides, x, mu, nu, in, matrix_of(mu, mu, nu));
      staples += 2;
    }
    const Matrix link = thin(x, mu);
    out.store(x, mu,
              norm2(link) == 0 ? link : nearest_su3((1 - alpha) * link + (alpha / staples) * sum));
  }
};

/// One step of any kind, with the work space that it needs.
class SmearingStep {
 public:
  SmearingStep(const Lattice& lattice, const LinkSmearing& smearing, Directions directions)
      : smearing_(smearing), directions_(directions == Directions::all ? 4 : 3) {
    if (!std::holds_alternative<Hyp>(smearing)) return;
    inner_.emplace(lattice, "inner level of HYP", 4 * (directions_ - 1));
    if (directions_ == 4) middle_.emplace(lattice, "middle level of HYP", 12);
  }

  void operator()(const MatrixField& out, const MatrixField& in) const {
    std::visit([&](const auto& kind) { apply(kind, out, in); }, smearing_);
  }

 private:
  void apply(const Stout& stout, const MatrixField& out, const MatrixField& in) const {
    for_each_link<PlaquetteStaples::blocks>(
        in.lattice(), "plaqos::stout",
        StoutLinks{out, MatrixHalo(in, 1, Fetch::next_loop), {directions_}, stout.rho});
  }

  void apply(const Ape& ape, const MatrixField& out, const MatrixField& in) const {
    run({out, in, MatrixHalo(in, 1, Fetch::next_loop), Level::ape, ape.alpha, directions_});
  }

  void apply(const Hyp& hyp, const MatrixField& out, const MatrixField& in) const {
    const auto fill = [&](const MatrixField& level_field, const LinkHalo& below, Level level,
                          double alpha) {
      for (int which = 0; which < directions_ - 1; ++which) {
        run({level_field.slice(4 * which, 4), in, below, level, alpha, directions_, which});
      }
    };
    fill(inner_.value(), MatrixHalo(in), Level::hyp_inner, hyp.alpha[2]);
    const LinkHalo inner = MatrixHalo(inner_.value());
    if (!middle_) {
      constexpr int without_time = 2;
      return run({out, in, inner, Level::hyp_middle, hyp.alpha[1], directions_, without_time});
    }
    fill(*middle_, inner, Level::hyp_middle, hyp.alpha[1]);
    run({out, in, MatrixHalo(*middle_), Level::hyp_outer, hyp.alpha[0], directions_});
  }

  static void run(const ProjectedLinks& kernel) {
    for_each_link(kernel.out.lattice(), "plaqos::ape", kernel);
  }

  LinkSmearing smearing_;
  int directions_;
  std::optional<MatrixField> inner_, middle_;
};

void check(const Lattice& lattice, const LinkSmearing& smearing,
           const LinkSmearingOptions& options) {
  const Communicator& comm = lattice.state().comm;
  comm.require_shared("the kind and the options of link smearing",
                      {smearing.index(), options.steps, options.directions});
  require(options.steps >= 0, "the number of smearing steps must not be negative");
  const auto require_share = [&](const char* name, double value) {
    comm.require_shared(name, {value});
    require(value >= 0 && value <= 1, name, " must lie between 0 and 1, not ", value);
  };
  if (const auto* ape = std::get_if<Ape>(&smearing)) require_share("alpha", ape->alpha);
  if (const auto* stout = std::get_if<Stout>(&smearing)) require_share("rho", stout->rho);
  if (const auto* hyp = std::get_if<Hyp>(&smearing)) {
    for (const double alpha : hyp->alpha) require_share("alpha", alpha);
  }
}

}  // namespace
}  // namespace detail

using namespace detail;

GaugeField smear_links(const GaugeField& gauge, const LinkSmearing& smearing,
                       const LinkSmearingOptions& options) {
  const Lattice& lattice = gauge.lattice();
  return lattice.state().comm.guard([&] {
    check(lattice, smearing, options);
    require_su3(gauge.links(), "smearing");
    if (options.steps == 0) return gauge;
    const SmearingStep step(lattice, smearing, options.directions);
    MatrixField newest(lattice, "smeared links");
    MatrixField older = options.steps > 1 ? MatrixField(lattice, "smeared links") : newest;
    for (int done = 0; done < options.steps; ++done) {
      std::swap(newest, older);
      step(newest, done == 0 ? gauge.links() : older);
      report_progress(lattice, options.progress, done + 1);
    }
    return GaugeField(newest);
  });
}

}  // namespace plaqos
