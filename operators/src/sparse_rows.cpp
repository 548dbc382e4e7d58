// The matrix is read off the operator itself. Sites that no row joins get the same colour, and one
// application to unit vectors on all sites of a colour gives all their columns at once.

#include <climits>
#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/detail/sparse_rows.hpp>
#include <set>

namespace plaqos::detail {
namespace {

using Numbers = std::vector<std::complex<double>>;
using Rows = std::vector<std::vector<SparseEntry>>;

/// Steps from a row's site to those of its columns, each wrapped into the lattice.
using Stencil = std::set<Coordinates>;

class Prober {
 public:
  Prober(const DiracOperator& dirac, Sites sites)
      : dirac_(dirac),
        geometry_(dirac.lattice().state().geometry),
        sites_(sites),
        width_(3 * components_of(dirac.kind())),
        sparsity_(sites == Sites::all ? 1 : 2) {}

  std::int64_t size() const { return std::int64_t{width_} * geometry_.volume / sparsity_; }

  /// Finds the stencil, and returns how many entries the sites that it tried lead one to expect.
  double survey() {
    std::int64_t most = 0;
    const int count = geometry_.volume / sparsity_;
    for (const int number : {0, count / 3, count - 1}) {
      const int site = site_of(number);
      const Numbers columns = probe({site});
      std::int64_t entries = 0;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i] == 0.0) continue;
        ++entries;
        stencil_.insert(minus(coordinates(site), coordinates(i / width_ % geometry_.volume)));
      }
      most = std::max(most, entries);
    }
    add_usual_steps();
    constexpr std::size_t most_neighbours = 1024;
    require(stencil_.size() <= most_neighbours + 1, "this operator is not sparse: it joins a site ",
            "to ", stencil_.size() - 1, " others, and the limit is ", most_neighbours);
    return static_cast<double>(most) * count;
  }

  Rows read_rows() const {
    Rows rows(size());
    for (const std::vector<int>& colour : colour_sites()) {
      const Numbers columns = probe(colour);
      for (const int site : colour) {
        for (const Coordinates& step : stencil_) {
          read_block(rows, columns, geometry_.lexicographic(minus(coordinates(site), step)), site);
        }
      }
    }
    for (auto& row : rows) std::ranges::sort(row, {}, &SparseEntry::column);
    return rows;
  }

  void check(const Rows& rows) const {
    const FermionField in = random_field(dirac_.lattice(), 1, {dirac_.kind(), 1, sites_});
    const Numbers x = in.export_sites(), expected = apply(in);
    const auto place = [&](int index) { return width_ * site_of(index / width_) + index % width_; };
    double error = 0, norm = 0;
    for (int row = 0; row < std::ssize(rows); ++row) {
      std::complex<double> gap = expected[place(row)];
      norm += std::norm(gap);
      for (const auto& [column, value] : rows[row]) gap -= value * x[place(column)];
      error += std::norm(gap);
    }
    require(error <= 1e-24 * norm,
            "no sparse matrix reproduces this operator: it is not linear or ",
            "not finite, or its stencil changes from site to site");
  }

 private:
  Coordinates coordinates(std::size_t site) const {
    return geometry_.coordinates(static_cast<int>(site));
  }

  /// The lexicographic number of one of the matrix's sites.
  int site_of(int number) const {
    if (sites_ == Sites::all) return number;
    return geometry_.lexicographic(geometry_.coordinates(parity_of(sites_), number));
  }

  Coordinates minus(Coordinates x, const Coordinates& y) const {
    for (int mu = 0; mu < 4; ++mu) {
      x[mu] =
          ((x[mu] - y[mu]) % geometry_.extent[mu] + geometry_.extent[mu]) % geometry_.extent[mu];
    }
    return x;
  }

  Stencil differences(const Stencil& steps) const {
    Stencil all;
    for (const Coordinates& a : steps) {
      for (const Coordinates& b : steps) all.insert(minus(a, b));
    }
    return all;
  }

  /// Those of the library's operators, which a zero link could hide from the survey.
  void add_usual_steps() {
    Stencil hops;
    for (int mu = 0; mu < 4; ++mu) {
      for (const int length : {-3, -1, 1, 3}) {
        if (std::abs(length) == 3 && dirac_.kind() != FermionKind::staggered) continue;
        Coordinates step{};
        step[mu] = length;
        hops.insert(minus({}, step));
      }
    }
    stencil_.merge(sites_ == Sites::all ? hops : differences(hops));
    stencil_.insert(Coordinates{});
  }

  /// Gives each site the first colour that no site within two steps has.
  std::vector<std::vector<int>> colour_sites() const {
    const Stencil conflicts = differences(stencil_);
    std::vector<std::vector<int>> colours;
    std::vector<int> colour_of(geometry_.volume, -1);
    for (int number = 0; number < geometry_.volume / sparsity_; ++number) {
      const int site = site_of(number);
      const Coordinates x = coordinates(site);
      std::vector<bool> taken(colours.size() + 1);
      for (const Coordinates& step : conflicts) {
        const int colour = colour_of[geometry_.lexicographic(minus(x, step))];
        if (colour >= 0) taken[colour] = true;
      }
      colour_of[site] =
          static_cast<int>(std::find(taken.begin(), taken.end(), false) - taken.begin());
      if (colour_of[site] == std::ssize(colours)) colours.emplace_back();
      colours[colour_of[site]].push_back(site);
    }
    return colours;
  }

  Numbers apply(const FermionField& in) const {
    FermionField out(in.lattice(), in.shape());
    if (sites_ == Sites::all) {
      dirac_.apply(out, in);
    } else {
      dirac_.apply_schur(out, in);
    }
    return out.export_sites();
  }

  /// Where `probe` keeps component i at a site, for unit vectors in component j.
  std::size_t probe_index(int j, int site, int i) const {
    return (std::size_t{1} * j * geometry_.volume + site) * width_ + i;
  }

  Numbers probe(const std::vector<int>& sites) const {
    Numbers units(probe_index(width_, 0, 0));
    for (const int site : sites) {
      for (int j = 0; j < width_; ++j) units[probe_index(j, site, j)] = 1;
    }
    FermionField in(dirac_.lattice(), {dirac_.kind(), width_, sites_});
    in.import_sites(units);
    return apply(in);
  }

  void read_block(Rows& rows, const Numbers& columns, int row_site, int column_site) const {
    for (int i = 0; i < width_; ++i) {
      for (int j = 0; j < width_; ++j) {
        const int row = row_site / sparsity_ * width_ + i;
        const int column = column_site / sparsity_ * width_ + j;
        const std::complex<double> value = columns[probe_index(j, row_site, i)];
        if (value != 0.0 || row == column) rows[row].push_back({column, value});
      }
    }
  }

  const DiracOperator& dirac_;
  const Geometry& geometry_;
  Sites sites_;
  int width_;     ///< numbers at a site
  int sparsity_;  ///< the matrix has one in so many sites
  Stencil stencil_;
};

}  // namespace

Rows sparse_rows(const DiracOperator& dirac, Sites sites, double most_rows, double most_entries) {
  const Communicator& comm = dirac.lattice().state().comm;
  require(comm.size() == 1, "a sparse matrix needs a lattice on one rank, not on ", comm.size());
  const auto require_countable = [](double count, double most, const char* what) {
    require(count <= most, "the sparse matrix has ", static_cast<std::int64_t>(count), ' ', what,
            ", but its index type counts only to ",
            static_cast<std::int64_t>(std::min(most, 0x1p62)));
  };
  Prober prober(dirac, sites);
  require_countable(static_cast<double>(prober.size()), std::min<double>(most_rows, INT_MAX),
                    "rows");
  try {
    require_countable(prober.survey(), most_entries, "entries");
    Rows rows = prober.read_rows();
    prober.check(rows);
    double entries = 0;
    for (const auto& row : rows) entries += static_cast<double>(row.size());
    require_countable(entries, most_entries, "entries");
    return rows;
  } catch (const std::bad_alloc&) {
    fail("out of memory on the host for a sparse matrix of ", prober.size(), " rows");
  }
}

}  // namespace plaqos::detail
