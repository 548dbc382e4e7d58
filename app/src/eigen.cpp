#include <chrono>
#include <sstream>

#include "action.hpp"
#include "gauge_source.hpp"
#include "output.hpp"

namespace plaqos::app {
namespace {

constexpr int default_modes = 16;

const std::vector<std::pair<std::string, std::optional<Precision>>> precisions{
    {"auto", std::nullopt},
    {"double", Precision::float64},
    {"single", Precision::float32},
    {"half", Precision::fixed16}};

class Eigen final : public Command {
 public:
  std::string name() const override { return "eigen"; }
  std::string summary() const override {
    return "Find the lowest modes of -D^2 on even sites, or of M^dagger M";
  }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> own{
        Argument{"--modes", &modes_, "How many (default: 16)"}.within(1, HUGE_VAL),
        {"--tol", &tolerance_,
         "For |A v - lambda v| (default: 1.5e-6 times the largest eigenvalue)"},
        {"--even-odd", &is_even_odd_,
         "For Wilson quarks, the modes of the even-odd form, which deflate better"},
        {"--precision", &precision_, "In which the vectors are kept (default: auto)",
         names_of(precisions)},
        memory_.argument(),
        {"-o,--output", &output_,
         "Save the modes for propagator --setup or, in a name.npy, the vectors for numpy"}};
    return joined({gauge_.arguments(), action_.arguments(), own});
  }

  Report run(const Job& job) const override {
    action_.check();
    gauge_.check();
    if (tolerance_ && *tolerance_ <= 0) throw Error("--tol must be positive");
    std::optional<Destination> output;
    if (output_) output = checked_output(*output_, {gauge_.file()}, job);

    Report report;
    const DiracOperator dirac = build_operator(job, report, output);
    job.log.stage("finding " + std::to_string(count()) + " modes");
    const auto start = std::chrono::steady_clock::now();
    const Modes modes =
        lowest_modes(dirac, count(),
                     {tolerance_, is_even_odd_ ? ModeForm::even_odd : ModeForm::whole,
                      chosen(precisions, precision_), memory_.bytes()});
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    report.add("converged", modes.converged());
    report.add("seconds", time.count());
    report.add("eigenvalues", modes.values());
    report.add("residuals", modes.residuals());
    record(report, modes);
    if (!modes.converged()) {
      report.failure = failure(modes);
    } else if (output) {
      report.save = [this, modes, destination = *output, &log = job.log]() mutable {
        log.stage("writing " + destination.path());
        is_npy() ? write_npy(destination, modes.vectors()) : write_modes(destination, modes);
      };
    }
    return report;
  }

 private:
  int count() const { return modes_.value_or(default_modes); }
  bool is_npy() const { return lower_case(output_.value_or("")).ends_with(".npy"); }

  DiracOperator build_operator(const Job& job, Report& report,
                               std::optional<Destination>& output) const {
    const GaugeField gauge = gauge_.load(job, report, [&](const Lattice& lattice) {
      if (output) reserve(*output, lattice);
      report.lattice = lattice;
      report.add("dims_xyzt", lattice.extents());
      report.add("grid", lattice.grid());
    });
    job.log.stage("building the operator");
    return action_.build(gauge);
  }

  /// Unless it is given, the precision is not known yet, and single is the least.
  void reserve(Destination& output, const Lattice& lattice) const {
    const bool is_even = is_even_odd_ || action_.kind() == FermionKind::staggered;
    const FieldShape shape{action_.kind(), count(), is_even ? Sites::even : Sites::all,
                           chosen(precisions, precision_).value_or(Precision::float32)};
    if (count() > lattice.volume() * 3 * components_of(shape.kind)) return;  // refused later
    output.reserve(is_npy() ? npy_file_bytes(lattice, shape) : modes_file_bytes(lattice, shape));
  }

  std::string failure(const Modes& modes) const {
    std::ostringstream text;
    text.precision(2);
    text << "not converged: the residuals stopped falling at "
         << std::ranges::max(modes.residuals()) << ", above " << modes.tolerance();
    if (output_) text << "; '" << *output_ << "' is not written";
    return text.str();
  }

  void record(Report& report, const Modes& modes) const {
    action_.record(report);
    report.input("modes", count());
    report.input("tol", modes.tolerance());
    report.input("even_odd", is_even_odd_);
    report.input("precision", chosen_name(precisions, precision_));
    memory_.record(report);
    report.input("output", or_null(output_));
  }

  GaugeSource gauge_;
  Action action_;
  MemoryLimit memory_;
  std::optional<int> modes_;
  std::optional<double> tolerance_;
  bool is_even_odd_ = false;
  std::optional<std::string> precision_, output_;
};

}  // namespace

std::unique_ptr<Command> eigen_command() { return std::make_unique<Eigen>(); }

}  // namespace plaqos::app
