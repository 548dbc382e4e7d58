#include "gauge_description.hpp"
#include "gauge_reader.hpp"
#include "gauge_writer.hpp"
#include "output.hpp"

namespace plaqos::app {
namespace {

class Convert final : public Command {
 public:
  std::string name() const override { return "convert"; }
  std::string summary() const override { return "Write a gauge file again in another format"; }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> files{
        {"IN", &input_, "A gauge file of any format", {}, Need::required},
        {"OUT", &output_, "The new file", {}, Need::required}};
    return joined({files, writer_.arguments(), reader_.arguments()});
  }

  Report run(const Job& job) const override {
    reader_.check();
    writer_.check(*output_);
    Destination output = checked_output(*output_, {input_}, job);
    Report report;
    auto [gauge, info] = reader_.read(*input_, job, report);
    write_and_describe(output, std::move(gauge),
                       writer_.options(*output_, info.precision, info.metadata), job, report);
    add_verdicts(report, "input_", info);
    return report;
  }

 private:
  std::optional<std::string> input_, output_;
  GaugeReader reader_{LinkUse::copy};
  GaugeWriter writer_;
};

}  // namespace

std::unique_ptr<Command> convert_command() { return std::make_unique<Convert>(); }

}  // namespace plaqos::app
