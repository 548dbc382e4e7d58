#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>

#include "memory_budget.hpp"
#include "mode_problem.hpp"
#include "mode_set.hpp"
#include "saved_origin.hpp"

namespace plaqos {

using namespace detail;

namespace {

Modes load(const DiracOperator& dirac, const VectorFileHead& head, const ReadVectors& read) {
  const Origin origin = dirac.implementation().origin();
  require_made_for(head, origin);
  const FieldShape& shape = head.shape;
  const ModeProblem problem(dirac,
                            shape.sites == Sites::all ? ModeForm::whole : ModeForm::even_odd);
  require(shape == problem.shape(shape.sources, shape.precision),
          "its modes are of another kind of fermion than the operator's, or on other sites");
  const std::vector<double> search = setting(head, "search");
  const auto is_finite = [](double x) { return std::isfinite(x); };
  require(search.size() == 3 && std::ssize(head.table) == 2 * std::int64_t{shape.sources} &&
              std::ranges::all_of(search, is_finite) && std::ranges::all_of(head.table, is_finite),
          "it lacks a finite eigenvalue and residual for each mode");
  const double bytes = usable_bytes(dirac.lattice().state(), std::nullopt);
  const double each = problem.bytes(shape.precision);
  require(shape.sources * each <= bytes, "its ", shape.sources,
          " modes do not fit in memory: with ", gigabytes(bytes), " on each rank at most ",
          std::floor(bytes / each), " modes fit");

  const auto middle = head.table.begin() + shape.sources;
  ModeSet set{FermionField(dirac.lattice(), shape),
              {head.table.begin(), middle},
              {middle, head.table.end()},
              origin,
              search[0],
              search[1],
              search[2] != 0};
  read(set.vectors.span());
  return Modes(std::make_shared<ModeSet>(std::move(set)));
}

}  // namespace

void write_modes(Destination& destination, const Modes& modes) {
  const ModeSet& set = modes.set();
  VectorFileHead head = head_for("modes", set.origin);
  head.settings["search"] = {set.top, set.tolerance, set.converged ? 1.0 : 0.0};
  head.table = set.values;
  head.table.insert(head.table.end(), set.residuals.begin(), set.residuals.end());
  head.shape = set.vectors.shape();
  write_vector_file(destination, set.vectors.lattice(), head, set.vectors.span());
}

void write_modes(const std::string& path, const Modes& modes) {
  Destination destination = replacing(path, modes.vectors().lattice());
  write_modes(destination, modes);
}

std::int64_t modes_file_bytes(const Lattice& lattice, const FieldShape& vectors) {
  return vector_file_bytes(lattice, vectors);
}

bool holds_modes(const std::string& path, const Lattice& lattice) {
  return vector_file_content(path, lattice) == "modes";
}

Modes read_modes(const std::string& path, const DiracOperator& dirac) {
  std::optional<Modes> modes;
  read_vector_file(path, dirac.lattice(), "modes",
                   [&](const VectorFileHead& head, const ReadVectors& read) {
                     modes = load(dirac, head, read);
                   });
  return modes.value();
}

}  // namespace plaqos
