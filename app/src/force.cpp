#include <chrono>

#include "action.hpp"
#include "gauge_description.hpp"
#include "gauge_reader.hpp"
#include "output.hpp"

namespace plaqos::app {
namespace {

const std::vector<std::pair<std::string, Precision>> precisions{{"double", Precision::float64},
                                                                {"single", Precision::float32}};

class Force final : public Command {
 public:
  std::string name() const override { return "force"; }
  std::string summary() const override {
    return "Compute the HISQ fermion force of a sum of terms";
  }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> own{
        {"--gauge", &gauge_, "A gauge file of any format", {}, Need::required},
        {"--vectors", &vectors_, "A .npy file [term][t][z][y][x][colour]", {}, Need::required},
        {"--residues", &residues_, "One for each term: R1,R2,...", {}, Need::required},
        {"--naik-epsilon", &epsilons_, "One for each term: E1,E2,... (default: all 0)"},
        {"-o,--output", &output_, "A .npy file [t][z][y][x][mu][row][column]", {}, Need::required},
        boundary_.argument(),
        {"--precision", &precision_, "Of the work on links (default: double)",
         names_of(precisions)},
        {"--filter", &filter_, "Threshold of the force filter; 0 turns it off (default: 5e-5)"}};
    return joined({own, reader_.arguments()});
  }

  Report run(const Job& job) const override {
    const std::vector<ForceTerm> sum = terms();
    const HisqForceOptions options = force_options();
    reader_.check();
    Destination output = checked_output(*output_, {gauge_, vectors_}, job);
    Report report;
    const auto [gauge, info] = reader_.read(*gauge_, job, report);
    const Lattice& lattice = gauge.lattice();
    output.reserve(gauge_file_bytes(lattice.extents(), {.format = GaugeFormat::npy}));
    job.log.stage("reading " + *vectors_);
    const FermionField vectors = read_npy_fermions(*vectors_, lattice);
    if (vectors.shape().sources != std::ssize(sum)) {
      throw Error("'" + *vectors_ + "' holds " + std::to_string(vectors.shape().sources) +
                  " vectors, but --residues gives " + std::to_string(sum.size()));
    }

    job.log.stage("computing the force");
    const auto start = std::chrono::steady_clock::now();
    MomentumField momenta(lattice);
    const ForceReport outcome = HisqForce(lattice, options).add(momenta, 1, gauge, vectors, sum);
    lattice.queue().wait();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    report.lattice = lattice;
    report.add("dims_xyzt", lattice.extents());
    report.add("grid", lattice.grid());
    add_verdicts(report, "", info);
    report.add("norm", outcome.norm);
    report.add("filtered_links", outcome.filtered_links);
    report.add("seconds", elapsed.count());
    record(report, options);
    report.save = npy_writer(output, std::move(momenta), job.log);
    return report;
  }

 private:
  void record(Report& report, const HisqForceOptions& options) const {
    report.input("vectors", *vectors_);
    report.input("residues", residues_);
    report.input("naik_epsilon",
                 epsilons_.empty() ? std::vector<double>(residues_.size()) : epsilons_);
    boundary_.record(report);
    report.input("precision", chosen_name(precisions, precision_));
    report.input("filter", options.filter);
    report.input("output", *output_);
  }

  std::vector<ForceTerm> terms() const {
    if (!epsilons_.empty() && epsilons_.size() != residues_.size()) {
      throw Error("--naik-epsilon needs one number for each of the " +
                  std::to_string(residues_.size()) + " residues, not " +
                  std::to_string(epsilons_.size()));
    }
    std::vector<ForceTerm> all(residues_.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = {residues_[i], epsilons_.empty() ? 0 : epsilons_[i]};
    }
    return all;
  }

  HisqForceOptions force_options() const {
    if (boundary_.is_openqcd()) throw Error("--time-bc openqcd is for Wilson quarks, not for HISQ");
    HisqForceOptions options{.boundary = boundary_.phases(),
                             .precision = chosen(precisions, precision_)};
    options.filter = filter_.value_or(options.filter);
    if (options.filter < 0) throw Error("--filter cannot be negative");
    return options;
  }

  std::optional<std::string> gauge_, vectors_, output_, precision_;
  TimeBoundary boundary_;
  std::vector<double> residues_, epsilons_;
  std::optional<double> filter_;
  GaugeReader reader_{LinkUse::compute};
};

}  // namespace

std::unique_ptr<Command> force_command() { return std::make_unique<Force>(); }

}  // namespace plaqos::app
