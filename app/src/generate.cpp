#include "gauge_source.hpp"
#include "gauge_writer.hpp"
#include "output.hpp"

namespace plaqos::app {
namespace {

class Generate final : public Command {
 public:
  std::string name() const override { return "generate"; }
  std::string summary() const override {
    return "Make a quenched lattice for the Wilson action, by heat bath from unit links";
  }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> own{
        {"--dims", &dims_, "Extents X,Y,Z,T (default: 8,8,8,8)"},
        Argument{"--beta", &beta_, "The gauge coupling (default: 6)"}.within(0, 1e6),
        {"--sweeps", &sweeps_, "Each is a heat bath and four over-relaxations (default: 100)"},
        {"--seed", &seed_, "Of the random numbers (default: 1)"},
        {"-o,--output", &output_, "The new gauge file", {}, Need::required}};
    return joined({own, writer_.arguments()});
  }

  Report run(const Job& job) const override {
    writer_.check(*output_);
    const WriteOptions write_options = writer_.options(*output_, Precision::float64, {});
    const Lattice lattice(dims_.value_or(default_dims), MPI_COMM_WORLD, job.lattice);
    Destination output = checked_output(*output_, {}, job);
    output.reserve(gauge_file_bytes(lattice.extents(), write_options));
    const HeatBathOptions chain{
        .beta = beta_.value_or(6), .seed = seed_.value_or(1), .sweeps = sweeps_.value_or(100)};
    Report report;
    write_and_describe(output, thermalised(lattice, chain, job, report), write_options, job,
                       report);
    return report;
  }

 private:
  std::optional<Coordinates> dims_;
  std::optional<double> beta_;
  std::optional<int> sweeps_;
  std::optional<std::uint64_t> seed_;
  std::optional<std::string> output_;
  GaugeWriter writer_;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<Generate>(); }

}  // namespace plaqos::app
