#include "verification.hpp"

#include <filesystem>
#include <fstream>

#include "ranks.hpp"
#include "rotated_cell.hpp"

namespace plaqos::app {
namespace {

struct Accuracy {
  const char* name;
  Precision precision;
  double tolerance;
};

constexpr Accuracy in_double{"double", Precision::float64, 1e-11};
constexpr Accuracy in_single{"single", Precision::float32, 1e-4};
constexpr Accuracy in_half{"half", Precision::fixed16, 3e-3};

using MakeOperator = std::function<DiracOperator(const GaugeField&, const BoundaryPhases&)>;

template <class Operator, class Options>
MakeOperator maker(const Options& options) {
  return [options](const GaugeField& gauge, const BoundaryPhases& boundary) {
    Options own = options;
    own.boundary = boundary;
    return Operator(gauge, own);
  };
}

/// Heavy, so that solves are short.
constexpr HisqOptions hisq{.mass = 1};
constexpr WilsonOptions clover{.kappa = 0.1, .csw = 1};
constexpr WilsonOptions twisted{.kappa = 0.1, .csw = 1, .mu = 0.5};
constexpr WilsonOptions doublet{.kappa = 0.1, .csw = 1, .mu = 0.5, .epsilon = 0.2};

double deviation(const Values& actual, const Values& expected) {
  double worst = 0, total = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double gap = std::norm(actual.at(i) - expected[i]);
    worst = std::isnan(gap) ? HUGE_VAL : std::max(worst, gap);
    total += std::norm(expected[i]);
  }
  return std::sqrt(worst * static_cast<double>(expected.size()) / total);
}

/// Has the library's answers for one lattice meet those of the cell.
class Verifier {
 public:
  explicit Verifier(const Lattice& lattice) : fields_(lattice), gauge_(fields_.gauge()) {}

  const std::vector<Check>& checks() const { return checks_; }

  /// Damage may also show as an error, such as of links that are not unitary.
  void attempt(const std::string& name, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      entry(name) = {name, false, {}, error.what()};
    }
  }

  void operator_in_all_forms(const std::string& name, const MakeOperator& make) {
    const DiracOperator dirac = make(gauge_, antiperiodic_time), small = in_cell(make);
    for (const auto& [sources, dagger] :
         {std::pair{1, Dagger::no}, {5, Dagger::yes}, {12, Dagger::no}}) {
      application(name, dirac, small, sources, dagger, {in_double, in_single, in_half});
    }
  }

  Hisq hisq_once(const std::string& name) {
    const Hisq dirac(gauge_, hisq);
    application(name, dirac, in_cell(maker<Hisq>(hisq)), 1, Dagger::no, {in_double});
    return dirac;
  }

  void cg(const std::string& name) {
    solution(name, maker<Hisq>(hisq), 2, 1e-8, [](const DiracOperator& dirac, const auto& source) {
      return solve(dirac, source, {.max_iterations = 200, .solver = Solver::cg}).solution;
    });
  }

  // With six vectors on each site the coarse level is the fine one in another basis, and a cycle is
  // all but exact. With a wrong coarse halo it would take more than these few.
  void multigrid(const std::string& name) {
    const MultigridOptions complete{.levels = 2,
                                    .coarsenings = {{.block = {1, 1, 1, 1},
                                                     .test_vectors = 6,
                                                     .smoothing_steps = 2,
                                                     .tolerance = 1e-3}},
                                    .setup_iterations = 0,
                                    .coarsest_mu_factor = 1};
    solution(name, maker<Wilson>(twisted), 1, 1e-6, [&](const auto& dirac, const auto& source) {
      const SolveOptions options{.max_iterations = 2, .precision = SolvePrecision::double_only};
      return solve(Multigrid(dirac, complete), source, options).solution;
    });
  }

  void force(const std::string& name) {
    const std::vector<ForceTerm> terms{{1, 0}, {0.5, -0.2}};
    const FermionField small = next_source({.sources = 2}), vectors = spread(small);
    MomentumField in_cell(fields_.cell());
    const ForceReport outcome = HisqForce(fields_.cell(), {.boundary = fields_.cell_boundary()})
                                    .add(in_cell, 1, fields_.cell_gauge(), small, terms);
    Values expected = fields_.spread(in_cell);
    expected.emplace_back(outcome.norm / std::sqrt(16));
    for (const Accuracy& accuracy : {in_double, in_single}) {
      const HisqForce force(lattice(), {.precision = accuracy.precision});
      compare(name + '_' + accuracy.name, accuracy.tolerance, expected, [&] {
        MomentumField momenta(lattice());
        const double norm = force.add(momenta, 1, gauge_, vectors, terms).norm;
        Values actual = momenta.export_sites();
        actual.emplace_back(norm / std::sqrt(lattice().volume()));
        return actual;
      });
    }
  }

  void sums(const std::string& name) {
    const auto means = [&](const GaugeField& gauge, const FermionField& x, const FermionField& y) {
      const Lattice& on = gauge.lattice();
      Values all = gram(x, y);
      for (const auto product : dot(x, y)) all.push_back(product);
      for (const double norm : norm2(x)) all.emplace_back(norm);
      const std::vector<double> slices = time_slice_norm2(x);
      for (int t = 0; t < lattice().extents()[3]; ++t) {
        all.emplace_back(slices[t % slices.size()] * on.extents()[3]);
      }
      for (auto& sum : all) sum /= static_cast<double>(on.volume());
      all.emplace_back(plaquette(gauge));
      return all;
    };
    const FermionField x = next_source({.sources = 3}), y = next_source({.sources = 3});
    compare(name, in_double.tolerance, means(fields_.cell_gauge(), x, y),
            [&] { return means(gauge_, spread(x), spread(y)); });
  }

  /// Each rank also reads, without the library, a row that it may well not have written.
  void file(const std::string& name, Destination& scratch) {
    const auto [nx, ny, nz, nt] = lattice().extents();
    const auto [x, y, z, t] = lattice().origin();
    const Coordinates row{0, ny - 1 - y, nz - 1 - z, nt - 1 - t};
    const std::int64_t rows_from_end = (std::int64_t{t} * nz + z) * ny + y + 1;
    Values expected = fields_.links(row, {nx, 1, 1, 1}), actual(expected.size());
    const auto row_bytes = std::ssize(std::as_bytes(std::span(actual)));

    write_npy(scratch, gauge_);
    const auto remove = [](const std::string* path) {
      std::error_code ignored;
      if (is_first_rank()) std::filesystem::remove(*path, ignored);
    };
    const std::unique_ptr<const std::string, decltype(remove)> written(&scratch.path());
    const Values read = read_npy_gauge(*written, lattice()).export_sites();
    std::ifstream(*written, std::ios::binary)
        .seekg(-rows_from_end * row_bytes, std::ios::end)
        .read(reinterpret_cast<char*>(actual.data()), row_bytes);
    record(name, 1e-14,
           std::max(deviation(actual, expected), deviation(read, gauge_.export_sites())), true);
  }

 private:
  const Lattice& lattice() const { return fields_.lattice(); }

  DiracOperator in_cell(const MakeOperator& make) const {
    return make(fields_.cell_gauge(), fields_.cell_boundary());
  }

  /// Never the same twice, so that a stale message is a wrong one.
  FermionField next_source(const FieldShape& shape) {
    return random_field(fields_.cell(), ++seed_, shape);
  }

  FermionField spread(const FermionField& small) const {
    FermionField all(lattice(), small.shape());
    all.import_sites(fields_.spread(small));
    return all;
  }

  void application(const std::string& name, const DiracOperator& dirac, const DiracOperator& small,
                   int sources, Dagger dagger, std::initializer_list<Accuracy> accuracies) {
    const FermionField source = next_source({dirac.kind(), sources}), exact = spread(source);
    FermionField image = source;
    small.apply(image, source, dagger);
    const Values expected = fields_.spread(image);
    for (const Accuracy& accuracy : accuracies) {
      FermionField in(lattice(), {dirac.kind(), sources, Sites::all, accuracy.precision}), out = in;
      copy(in, exact);
      compare(name + '_' + accuracy.name, accuracy.tolerance, expected, [&] {
        dirac.apply(out, in, dagger);
        return out.export_sites();
      });
    }
  }

  void solution(const std::string& name, const MakeOperator& make, int sources, double tolerance,
                const std::function<FermionField(const DiracOperator&, const FermionField&)>& run) {
    const DiracOperator dirac = make(gauge_, antiperiodic_time), small = in_cell(make);
    const FermionField answer = next_source({dirac.kind(), sources});
    FermionField source = answer;
    small.apply(source, answer);
    compare(name, tolerance, fields_.spread(answer),
            [&] { return run(dirac, spread(source)).export_sites(); });
  }

  /// A solver makes up for a damaged message, and rounding hides a slight one. Either changes the
  /// bits, so all work is done twice.
  void compare(const std::string& name, double tolerance, const Values& expected,
               const std::function<Values()>& work) {
    const Values first = work();
    record(name, tolerance, deviation(first, expected), work() == first);
  }

  void record(const std::string& name, double tolerance, double error, bool repeats) {
    std::array worst{error, repeats ? 0.0 : 1.0};
    MPI_Allreduce(MPI_IN_PLACE, worst.data(), 2, MPI_DOUBLE, MPI_MAX, lattice().communicator());
    Check& check = entry(name);
    check.error = std::max(check.error.value_or(0), worst[0]);
    if (worst[1] != 0) check.reason = "two runs differ";
    if (!(worst[0] <= tolerance)) check.reason = "the result is wrong";
    check.ok = check.reason.empty();
  }

  Check& entry(const std::string& name) {
    const auto found = std::ranges::find(checks_, name, &Check::name);
    return found != checks_.end() ? *found : checks_.emplace_back(Check{name, true});
  }

  RotatedCell fields_;
  GaugeField gauge_;
  std::uint64_t seed_ = 0;
  std::vector<Check> checks_;
};

}  // namespace

std::vector<Check> verify_all(const Lattice& lattice, Destination& scratch, Log& log) {
  Verifier verifier(lattice);
  const auto verify = [&](const std::string& name, auto member, auto&... arguments) {
    log.stage("checking " + name);
    verifier.attempt(name, [&] { (verifier.*member)(name, arguments...); });
  };
  const std::vector<std::pair<std::string, MakeOperator>> operators{
      {"staggered", maker<Staggered>(StaggeredOptions{.mass = 1})},
      {"hisq", maker<Hisq>(hisq)},
      {"wilson", maker<Wilson>(WilsonOptions{.kappa = 0.1})},
      {"clover", maker<Wilson>(clover)},
      {"twisted_clover", maker<Wilson>(twisted)},
      {"doublet", maker<Wilson>(doublet)}};
  verify("sums", &Verifier::sums);
  for (const auto& [name, make] : operators) verify(name, &Verifier::operator_in_all_forms, make);
  verify("cg", &Verifier::cg);
  verify("multigrid", &Verifier::multigrid);
  verify("force", &Verifier::force);
  verify("file", &Verifier::file, scratch);
  return verifier.checks();
}

std::pair<std::optional<Hisq>, Check> verified_hisq(const Lattice& lattice) {
  Verifier verifier(lattice);
  std::optional<Hisq> dirac;
  verifier.attempt("timed_hisq", [&] { dirac = verifier.hisq_once("timed_hisq"); });
  return {dirac, verifier.checks().back()};
}

}  // namespace plaqos::app
