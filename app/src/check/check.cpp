#include <filesystem>
#include <map>
#include <random>
#include <sstream>

#include "output.hpp"
#include "ranks.hpp"
#include "verification.hpp"

namespace plaqos::app {
namespace {

Coordinates default_extents(const std::optional<Coordinates>& wanted_grid) {
  constexpr int longest = 1 << 14;
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Coordinates grid{};
  MPI_Dims_create(ranks, 4, grid.data());
  std::ranges::reverse(grid);
  Coordinates extents = wanted_grid.value_or(grid);
  for (int& extent : extents) {
    const int boxes = std::clamp(extent, 1, longest / 2);
    extent = boxes * std::min(runs_on_gpu() ? 24 : 8, longest / 2 / boxes * 2);
  }
  return extents;
}

/// On the same grid. Eight sites leave the long links an interior, to compute while halos travel.
Lattice small_enough_to_verify(const Lattice& lattice, LatticeOptions options) {
  Coordinates extents{};
  for (int mu = 0; mu < 4; ++mu) {
    const bool overlaps = mu > 0 && (lattice.grid()[mu] > 1 || options.force_halo[mu]);
    const int most = overlaps || runs_on_gpu() ? 8 : 4;
    extents[mu] = lattice.grid()[mu] * std::min(lattice.local_extents()[mu], most);
  }
  if (extents == lattice.extents()) return lattice;
  options.grid = lattice.grid();
  return Lattice(extents, MPI_COMM_WORLD, options);
}

Destination scratch_file(const std::string& folder, const Lattice& lattice, Job job) {
  const std::string name = from_first_rank(
      job.comm, [] { return "plaqos-check-" + std::to_string(std::random_device()()) + ".npy"; });
  job.on_existing = OnExisting::refuse;
  try {
    Destination scratch = checked_output(std::filesystem::path(folder) / name, {}, job);
    scratch.reserve(gauge_file_bytes(lattice.extents(), {.format = GaugeFormat::npy}));
    return scratch;
  } catch (const Error& error) {
    throw Error(error.what() + std::string("; --folder chooses where files are checked"));
  }
}

std::vector<std::string> warnings_of(const Lattice& lattice, const std::vector<RankPlace>& places) {
  std::map<std::string, std::vector<int>> users;
  for (int rank = 0; rank < std::ssize(places); ++rank) {
    if (!places[rank].gpu.empty()) users[places[rank].gpu].push_back(rank);
  }
  std::vector<std::string> warnings;
  for (const auto& [gpu, ranks] : users) {
    if (ranks.size() == 1) continue;
    warnings.push_back("ranks " + comma_list(ranks) + " share one GPU, " + gpu + " on " +
                       places[ranks[0]].host + ": start one rank for each GPU");
  }
  if (lattice.transport() == Transport::staged) {
    warnings.emplace_back(
        "halos are staged through host memory, which is slow: use a CUDA-aware MPI and the direct "
        "transport");
  }
  return warnings;
}

void add_ranks(Report& report, const Job& job, const std::vector<RankPlace>& places) {
  const std::optional<Transport> used = report.lattice->transport();
  const std::string transport = !used ? "none" : used == Transport::staged ? "staged" : "direct";
  std::vector<std::string> items;
  for (const auto& [host, device, gpu, origin] : places) {
    const auto rank = std::int64_t{std::ssize(items)};
    const Report item{{{"rank", rank},
                       {"host", host},
                       {"device", device},
                       {"gpu", or_null(gpu)},
                       {"transport", transport},
                       {"origin", origin}}};
    items.push_back(item.json());
    if (job.prints_json) continue;
    report.add("rank " + std::to_string(rank),
               host + ", " + device + (gpu.empty() ? "" : ", ") + gpu + ", transport " + transport);
  }
  report.details.emplace_back("ranks", json_list(items));
}

void add_times(Report& report, const HopTimes& hop, const NetworkTimes& network) {
  const auto add = [&](const std::string& key, std::optional<double> value, double unit = 1e-6) {
    report.add("times/" + key, or_null(value ? std::round(*value / unit * 100) / 100 : value));
  };
  for (const auto& [name, link] :
       {std::pair{"inside", network.inside_node}, {"between", network.between_nodes}}) {
    add(name + std::string("_latency_us"),
        link ? std::optional(link->latency_seconds) : std::nullopt);
    add(name + std::string("_gb_per_s"),
        link ? std::optional(link->bytes_per_second) : std::nullopt, 1e9);
  }
  add("sum_us", network.sum_seconds);
  report.add("times/hop_precision",
             std::string(hop.precision == Precision::fixed16 ? "half" : "single"));
  add("hop_us", hop.whole);
  add("hop_kernels_us", hop.kernels);
  add("hop_messages_us", hop.messages);
  add("overlap_us", hop.halo_bytes > 0 ? hop.kernels + hop.messages - hop.whole : 0);
  add("hop_plain_us", hop.plain);
  add("algebra_us", hop.algebra);
}

void add_checks(Report& report, const Job& job, const std::vector<Check>& checks) {
  std::vector<std::string> items;
  std::string failed;
  for (const auto& [name, ok, error, reason] : checks) {
    const Report item{
        {{"name", name}, {"ok", ok}, {"error", or_null(error)}, {"reason", or_null(reason)}}};
    items.push_back(item.json());
    if (!ok) failed += (failed.empty() ? "" : ", ") + name;
    std::ostringstream line;
    line.precision(2);
    line << (ok ? "ok" : "FAILED: " + reason);
    if (error) line << " (" << *error << ')';
    if (!job.prints_json) report.add(name, line.str());
  }
  report.details.emplace_back("checks", json_list(items));
  report.add("ok", failed.empty());
  if (!failed.empty()) report.failure = "these checks failed: " + failed;
}

class CheckCommand final : public Command {
 public:
  std::string name() const override { return "check"; }
  std::string summary() const override {
    return "Verify operators, sums and files on these ranks, and time their messages";
  }

  std::vector<Argument> arguments() override {
    return {
        {"--dims", &dims_, "Extents X,Y,Z,T (default: 24^4 for each GPU, 8^4 for each CPU rank)"},
        {"--folder", &folder_, "Where a file is written, read back and removed (default: .)"}};
  }

  Report run(const Job& job) const override {
    const std::string folder = folder_.value_or(".");
    const Lattice lattice(dims_.value_or(default_extents(job.lattice.grid)), MPI_COMM_WORLD,
                          job.lattice);
    const Lattice small = small_enough_to_verify(lattice, job.lattice);
    Destination scratch = scratch_file(folder, small, job);
    const std::vector<RankPlace> places = rank_places(lattice);
    const std::vector<std::string> warnings = warnings_of(lattice, places);
    for (const std::string& warning : warnings) job.log.warn(warning);

    job.log.stage("checking the operator that is timed");
    const auto [dirac, of_dirac] = verified_hisq(lattice);
    std::vector<Check> checks = verify_all(small, scratch, job.log);
    checks.push_back(of_dirac);

    Report report{.lattice = lattice};
    report.add("dims_xyzt", lattice.extents());
    report.add("verified_xyzt", small.extents());
    report.add("grid", lattice.grid());
    add_ranks(report, job, places);
    if (dirac) {
      job.log.stage("timing");
      const HopTimes hop = time_hop(*dirac);
      const NetworkTimes network = time_network(lattice, hop.halo_bytes);
      add_times(report, hop, network);
      for (const auto& [name, ok] :
           {std::pair{"timed_hops", hop.is_intact}, {"timed_messages", network.is_intact}}) {
        checks.push_back({name, ok, {}, ok ? "" : "a message or a sum was damaged"});
      }
    }
    add_checks(report, job, checks);
    report.details.emplace_back("warnings", warnings);
    report.input("dims", lattice.extents());
    report.input("folder", folder);
    return report;
  }

 private:
  std::optional<Coordinates> dims_;
  std::optional<std::string> folder_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace plaqos::app
