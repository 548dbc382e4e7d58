#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <KokkosBatched_SolveLU_Decl.hpp>
#include <plaqos/core/detail/teams.hpp>

#include "coarse/coarse_kernels.hpp"

namespace plaqos::detail {
namespace {

/// A team takes one site. LU needs no pivoting here: it keeps the positive Hermitian part that a
/// block of the Dirac operator has.
struct InvertSiteTerms {
  using Number = Kokkos::complex<float>;
  // This sees each matrix transposed, which makes no difference to an inverse.
  using Matrix = Kokkos::View<Number**, Kokkos::LayoutRight, Kokkos::AnonymousSpace>;

  Number* terms;
  Number* inverses;
  const Number* unshifted;
  int n;
  float mass, mu;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    namespace batched = KokkosBatched;
    const std::size_t first = static_cast<std::size_t>(team.league_rank()) * n * n;
    const Matrix factors(static_cast<Number*>(scratch), n, n);
    const Matrix inverse(inverses + first, n, n);
    for_each_item(team, n * n, [&](int i) {
      const bool on_diagonal = i % (n + 1) == 0;
      Number element = unshifted[first + i];
      if (on_diagonal) {
        const bool is_padding = element == Number(0);
        element += is_padding ? Number(1) : Number(mass, 2 * i < n * n ? mu : -mu);
      }
      terms[first + i] = factors.data()[i] = element;
      inverse.data()[i] = on_diagonal ? 1.0F : 0.0F;
    });
    team.team_barrier();
    batched::TeamLU<Team, batched::Algo::LU::Unblocked>::invoke(team, factors);
    team.team_barrier();
    batched::TeamSolveLU<Team, batched::Trans::NoTranspose, batched::Algo::Trsm::Unblocked>::invoke(
        team, factors, inverse);
  }
};

}  // namespace

void invert_site_terms(const Buffer& terms, const Buffer& inverses, const CoarseLinks& links,
                       const SiteShift& shift) {
  using Number = InvertSiteTerms::Number;
  const int n = links.shape.site_numbers();
  launch_teams(links.shape.lattice->queue, "plaqos::invert_coarse_site_terms",
               {links.shape.positions(), n * n, sizeof(Number) * n * n},
               InvertSiteTerms{terms.data<Number>(), inverses.data<Number>(),
                               links.site_terms.data<Number>(), n, static_cast<float>(shift.mass),
                               static_cast<float>(shift.mu)});
}

}  // namespace plaqos::detail
