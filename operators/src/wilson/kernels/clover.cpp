#include <plaqos/fields/site_loops.hpp>
#include <plaqos/gauge/field_strength.hpp>
#include <plaqos/operators/wilson/detail/site_term_access.hpp>

namespace plaqos::detail {
namespace {

using Matrix = ColourMatrix<double>;
constexpr Precision exact = Precision::float64;

struct BuildClover {
  LinkHalo u;
  std::array<SiteRecords<exact, clover_reals>, 2> records;
  double csw;

  PLAQOS_INLINE void operator()(const Site& x) const {
    // Q - Q†, with its trace, in the planes yz, zx, xy and then xt, yt, zt.
    std::array<Matrix, 6> planes;
    for (int p = 0; p < 6; ++p) {
      const Matrix q = clover_leaves(u, x, p < 3 ? (p + 1) % 3 : p - 3, p < 3 ? (p + 2) % 3 : 3);
      planes[p] = q - adjoint(q);
    }
    const auto& record = records[x.parity()];
    for (int chirality = 0; chirality < 2; ++chirality) {
      // The block is the sum over k of s_k f_k, with the Pauli matrices s_k.
      std::array<Matrix, 3> f;
      for (int k = 0; k < 3; ++k) {
        f[k] = Complex<double>{0, -csw / 16} * (planes[k] + (1.0 - 2 * chirality) * planes[3 + k]);
      }
      const Matrix& a = f[2];
      const Matrix b = f[0] + Complex<double>{0, 1} * f[1];
      const int block = block_record(x.geometry().index(x.local()), chirality);
      int next = 0;
      for (int i = 0; i < 3; ++i) record.set(block, next++, a[i][i].re);
      for (int k = 0; k < 12; ++k) {
        const Complex<double> element = k < 3 ? a[(k + 3) / 2][k / 2] : b[k / 3 - 1][k % 3];
        record.set(block, next++, element.re);
        record.set(block, next++, element.im);
      }
    }
  }
};

}  // namespace

RecordField block_field(const Lattice& lattice, const char* label, int reals) {
  return {lattice, label, 2 * lattice.state().geometry.padded_half_volume(), reals};
}

std::shared_ptr<const RecordField> make_clover_field(const MatrixField& links, double csw) {
  auto field = std::make_shared<const RecordField>(
      block_field(links.lattice(), "clover term", clover_reals));
  const BuildClover build{
      MatrixHalo(links),
      {{{field->data(exact, 0), CacheUse::keep}, {field->data(exact, 1), CacheUse::keep}}},
      csw};
  for_each_site<1, Versions::one>(links.lattice(), "plaqos::build_clover", build);
  return field;
}

}  // namespace plaqos::detail
