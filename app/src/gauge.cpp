#include "gauge_files.hpp"

namespace plaqos::app {
namespace {

class Gauge final : public Command {
 public:
  std::string name() const override { return "gauge"; }
  std::string summary() const override { return "Check a gauge file and describe it"; }

  std::vector<Argument> arguments() override {
    std::vector<Argument> all = reader_.arguments();
    all.push_back({"FILE", &file_, "A gauge file of any format", {}, Need::required});
    return all;
  }

  Report run(const LatticeOptions& lattice_options) const override {
    return describe(reader_.read(*file_, lattice_options));
  }

 private:
  std::optional<std::string> file_;
  GaugeReader reader_{ReadLinks::as_stored};
};

}  // namespace

std::unique_ptr<Command> gauge_command() { return std::make_unique<Gauge>(); }

}  // namespace plaqos::app
