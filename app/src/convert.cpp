#include "gauge_files.hpp"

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

  Report run(const LatticeOptions& lattice_options) const override {
    writer_.check();
    require_output(*output_, {input_});
    GaugeFile file = reader_.read(*input_, lattice_options);
    return writer_.write(*output_, std::move(file.gauge), file.info.precision, lattice_options);
  }

 private:
  std::optional<std::string> input_, output_;
  GaugeReader reader_{ReadLinks::as_stored};
  GaugeWriter writer_;
};

}  // namespace

std::unique_ptr<Command> convert_command() { return std::make_unique<Convert>(); }

}  // namespace plaqos::app
