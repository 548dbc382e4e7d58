#include "folder.hpp"
#include "gauge_description.hpp"
#include "gauge_reader.hpp"
#include "measurement.hpp"
#include "output.hpp"
#include "ranks.hpp"

namespace plaqos::app {
namespace {

/// The ranks, split into groups of neighbours that take different configurations.
class Groups {
 public:
  explicit Groups(std::optional<int> ranks_each) {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size = group_size(ranks_each);
    count = ranks / size;
    own = rank / size;
    MPI_Comm_split(MPI_COMM_WORLD, own, rank, &comm);
  }
  ~Groups() { MPI_Comm_free(&comm); }
  Groups(const Groups&) = delete;
  Groups& operator=(const Groups&) = delete;

  /// The group of each configuration. Those that are still to do are dealt out evenly.
  std::vector<int> deal(const std::vector<Configuration>& configurations) const {
    std::vector<int> groups;
    groups.reserve(configurations.size());
    int to_do = 0, done = 0;
    for (const Configuration& next : configurations)
      groups.push_back(next.is_done ? count - 1 - done++ % count : to_do++ % count);
    return groups;
  }

  int size, count, own;
  MPI_Comm comm = MPI_COMM_NULL;
};

enum Ending { measured, skipped, not_converged, refused };

/// What became of a configuration, as the first rank of its group knows it.
struct Outcome {
  struct Numbers {
    Ending ending = refused;
    Seconds seconds{};
    std::optional<Coordinates> extents{};
  } numbers;
  std::string error, checksum, json;

  void take_from(int root) {
    MPI_Bcast(&numbers, sizeof numbers, MPI_BYTE, root, MPI_COMM_WORLD);
    for (std::string* text : {&error, &checksum, &json})
      *text = text_of_rank(root, MPI_COMM_WORLD, *text);
  }
};

void add_correlators(Report& report, const Result& result) {
  for (const auto& [name, rows] : result.correlators) {
    std::vector<std::vector<double>> re, im;
    for (const Correlator& row : rows) {
      re.emplace_back();
      im.emplace_back();
      for (const std::complex<double> value : row) {
        re.back().push_back(value.real());
        im.back().push_back(value.imag());
      }
    }
    report.add("correlators/" + name + "/re", re);
    report.add("correlators/" + name + "/im", im);
  }
}

/// Takes one group of ranks through its configurations.
struct Worker {
  const Campaign& campaign;
  const Plan plan;
  const GaugeReader& reader;
  std::optional<double> most_bytes;
  Job job;

  Outcome take(const Configuration& configuration) const {
    Outcome outcome;
    Stopwatch watch;
    Report report;
    report.add("gauge", configuration.gauge);
    report.add("correlators", Report::Group{});
    try {
      const Result result = result_of(configuration, watch, outcome, report);
      if (job.prints_json) add_correlators(report, result);
      outcome.numbers.ending = configuration.is_done ? skipped : measured;
    } catch (const NotConverged& failure) {
      outcome.numbers.ending = not_converged;
      outcome.error = "'" + configuration.gauge + "', " + failure.what();
    } catch (const std::exception& error) {
      const std::string file = "'" + configuration.gauge + "'", words = error.what();
      outcome.error = words.find(file) != std::string::npos ? words : file + ": " + words;
    }
    report.add("skipped", outcome.numbers.ending == skipped);
    report.add("result", or_null(outcome.error.empty() ? configuration.result : ""));
    report.add("error", or_null(outcome.error));
    watch.seconds.add_to(report);
    outcome.numbers.seconds = watch.seconds;
    if (job.prints_json && is_first_rank(job.comm)) outcome.json = report.json();
    return outcome;
  }

  Result result_of(const Configuration& configuration, Stopwatch& watch, Outcome& outcome,
                   Report& report) const {
    GaugeFile file = reader.read(configuration.gauge, job, report);
    const Lattice lattice = file.gauge.lattice();
    add_verdicts(report, "", file.info);
    Result result{campaign.text, campaign.settings(), identify(configuration.gauge, file)};
    outcome.numbers.extents = lattice.extents();
    outcome.checksum = file.info.checksum;
    if (configuration.is_done) recall(configuration, result);
    watch.charge(Stage::reading, lattice);
    if (configuration.is_done) return result;

    campaign.check(lattice.extents());
    Destination output =
        checked_output(configuration.result, {configuration.gauge, campaign.path}, job);
    output.reserve(room_for(lattice));
    watch.charge(Stage::writing, lattice);
    measure(campaign, plan, std::move(file.gauge), most_bytes, job, watch, result);
    write_bytes(output, from_first_rank(job.comm, [&] { return result_image(result); }));
    watch.charge(Stage::writing, lattice);
    report.add("solves", Report::Encoded{result.solves});
    return result;
  }

  /// Only the first rank gets the correlators.
  void recall(const Configuration& configuration, Result& result) const {
    from_first_rank(job.comm, [&] {
      std::vector<std::string> names;
      for (const auto& entry : campaign.correlators) names.push_back(entry.first);
      Result old = read_result(configuration.result, names);
      if (const auto change = difference(old.gauge, result.gauge)) {
        throw Error("'" + configuration.result + "' was measured on other links than those of '" +
                    configuration.gauge + "', with " + *change + "; remove it to measure again");
      }
      result = std::move(old);
      return std::string();
    });
  }

  /// About the size of a result.
  std::int64_t room_for(const Lattice& lattice) const {
    constexpr std::int64_t each_part = 4096, each_solve = 512;
    std::int64_t bytes =
        4 * each_part + 4 * std::ssize(campaign.text) + each_solve * std::ssize(plan.steps);
    for (const auto& entry : campaign.correlators) {
      bytes += each_part + campaign.sources.at(entry.second.source).origins.size() *
                               lattice.extents()[3] * sizeof(std::complex<double>);
    }
    return bytes;
  }
};

/// Collective over all ranks, of which the first gets the JSON of all configurations.
void add_outcomes(Report& report, std::vector<Outcome> outcomes,
                  const std::vector<Configuration>& configurations, const Groups& groups) {
  const std::vector<int> owners = groups.deal(configurations);
  std::array<int, refused + 1> counts{};
  Seconds seconds;
  std::vector<std::string> entries, gauges, errors;
  for (std::size_t k = 0; k < outcomes.size(); ++k) {
    Outcome outcome = std::move(outcomes[k]);
    outcome.take_from(owners[k] * groups.size);
    ++counts.at(outcome.numbers.ending);
    std::ranges::transform(seconds.by_stage, outcome.numbers.seconds.by_stage,
                           seconds.by_stage.begin(), std::plus());
    if (!outcome.error.empty()) errors.push_back(outcome.error);
    if (is_first_rank() && !outcome.json.empty()) entries.push_back(std::move(outcome.json));
    Report gauge;
    gauge.add("name", configurations[k].gauge);
    gauge.add("checksum", or_null(outcome.checksum));
    gauges.push_back(gauge.json());
  }
  report.add("measured", counts[measured]);
  report.add("skipped", counts[skipped]);
  report.add("failed", counts[not_converged] + counts[refused]);
  report.add("total_seconds", seconds.total());
  report.add("solve_share", seconds.total() > 0
                                ? (seconds[Stage::setup] + seconds[Stage::solves]) / seconds.total()
                                : 0.0);
  seconds.add_to(report);
  report.details.emplace_back("configurations", json_list(entries));
  report.input("gauge", json_list(gauges));
  report.met_bad_input = counts[refused] > 0;
  if (errors.empty()) return;
  report.failure = std::to_string(errors.size()) + " of " + std::to_string(outcomes.size()) +
                   " configurations failed:";
  for (const std::string& error : errors)
    report.failure += (errors.size() > 1 ? "\n  " : " ") + error;
}

class Measure final : public Command {
 public:
  std::string name() const override { return "measure"; }
  std::string summary() const override {
    return "Measure the hadron correlators of a job file on each gauge file";
  }

  std::vector<Argument> arguments() override {
    const std::vector<Argument> own{
        {"JOB", &job_file_, "The job, in TOML", {}, Need::required},
        {"GAUGE", &gauges_, "The gauge files", {}, Need::required},
        {"-o,--output", &folder_, "The folder for their results", {}, Need::required},
        Argument{"--ranks-per-lattice", &ranks_per_lattice_,
                 "Groups of so many ranks take different gauge files (default: all ranks)"}
            .within(1, HUGE_VAL),
        memory_.argument()};
    return joined({own, reader_.arguments()});
  }

  Report run(const Job& job) const override {
    reader_.check();
    const Groups groups(ranks_per_lattice_);
    const Campaign campaign = Campaign::read(*job_file_, job.log);
    const std::vector<Configuration> configurations =
        open_folder(*folder_, gauges_, campaign.settings(), job.on_existing);

    Worker worker{campaign, Plan(campaign), reader_, memory_.bytes(), job};
    worker.job.comm = groups.comm;
    job.log.warn_from_first_of(groups.comm);
    const std::vector<int> owners = groups.deal(configurations);
    std::vector<Outcome> outcomes(configurations.size());
    std::optional<Coordinates> extents;
    for (std::size_t k = 0; k < configurations.size(); ++k) {
      if (owners[k] != groups.own) continue;
      outcomes[k] = worker.take(configurations[k]);
      if (outcomes[k].numbers.extents) extents = outcomes[k].numbers.extents;
      // A batch system may end the job before its summary.
      if (!outcomes[k].error.empty() && configurations.size() > 1) job.log.warn(outcomes[k].error);
    }

    job.log.stage("gathering the results");
    Report report;
    add_outcomes(report, std::move(outcomes), configurations, groups);
    // A new one, since a lattice that has been worked on keeps its work space.
    if (extents) report.lattice = Lattice(*extents, groups.comm, job.lattice);
    campaign.record(report);
    reader_.record(report);
    memory_.record(report);
    report.input("output", *folder_);
    report.input("ranks_per_lattice", groups.size);
    return report;
  }

 private:
  std::optional<std::string> job_file_, folder_;
  std::vector<std::string> gauges_;
  std::optional<int> ranks_per_lattice_;
  MemoryLimit memory_;
  GaugeReader reader_{LinkUse::compute};
};

}  // namespace

std::unique_ptr<Command> measure_command() { return std::make_unique<Measure>(); }

}  // namespace plaqos::app
