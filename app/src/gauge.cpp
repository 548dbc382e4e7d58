#include "gauge_description.hpp"
#include "gauge_reader.hpp"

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

  Report run(const Job& job) const override {
    reader_.check();
    Report report;
    describe(report, reader_.read(*file_, job, report));
    return report;
  }

 private:
  std::optional<std::string> file_;
  GaugeReader reader_{LinkUse::describe};
};

}  // namespace

std::unique_ptr<Command> gauge_command() { return std::make_unique<Gauge>(); }

}  // namespace plaqos::app
