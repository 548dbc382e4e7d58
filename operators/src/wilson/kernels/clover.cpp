

#include <plaqos/comm/detail/reduce.hpp>

#include <plaqos/fields/detail/matrix_access.hpp>
#include <plaqos/operators/wilson/detail/site_term_access.hpp>

namespace plaqos::detail {
namespace {

using Matrix = ColourMatrix<double>;
constexpr Precision exact = Precision::float64;

struct BuildClover {
  HaloBox box;
  Matrices<double> u;
  std::array<SiteRecords<exact, clover_reals>, 2> records;
  double csw;

  struct Step {
    int mu, offset;
    bool forward;
  };

  PLAQOS_INLINE Matrix link(int from, const Step& step) const {
    return step.forward ? u(step.mu, from) : adjoint(u(step.mu, from + step.offset));
  }

  /// Q - Q† in one plane.
  PLAQOS_INLINE Matrix field_strength(int lexicographic, int mu, int nu) const {
    const int site = box.site(lexicographic);
    const HaloBox::Steps along_mu = box.steps(lexicographic, mu);
    const HaloBox::Steps along_nu = box.steps(lexicographic, nu);
    const std::array<Step, 4> turn{{{mu, along_mu.up, true},
                                    {nu, along_nu.up, true},
                                    {mu, along_mu.down, false},
                                    {nu, along_nu.down, false}}};
    Matrix q{};
    for (int leaf = 0; leaf < 4; ++leaf) {
      const Step a = turn[leaf];
      const Step b = turn[(leaf + 1) % 4];
      q = multiply_add(link(site, a) * link(site + a.offset, b),
                       adjoint(link(site, b) * link(site + b.offset, a)), q);
    }
    return q - adjoint(q);
  }

  PLAQOS_INLINE void operator()(int lexicographic) const {
    // The planes yz, zx, xy and then xt, yt, zt.
    std::array<Matrix, 6> planes;
    for (int p = 0; p < 6; ++p) {
      planes[p] = field_strength(lexicographic, p < 3 ? (p + 1) % 3 : p - 3,  //
                                 p < 3 ? (p + 2) % 3 : 3);
    }
    const Coordinates x = box.geometry.coordinates(lexicographic);
    const auto& record = records[box.geometry.parity(x)];
    for (int chirality = 0; chirality < 2; ++chirality) {
      // The block is the sum over k of s_k f_k, with the Pauli matrices s_k.
      std::array<Matrix, 3> f;
      for (int k = 0; k < 3; ++k) {
        f[k] = Complex<double>{0, -csw / 16} * (planes[k] + (1.0 - 2 * chirality) * planes[3 + k]);
      }
      const Matrix& a = f[2];
      const Matrix b = f[0] + Complex<double>{0, 1} * f[1];
      const int block = block_record(lexicographic / 2, chirality);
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
  links.refresh_halo();
  const BuildClover build{
      halo_box(links),
      links,
      {{{field->data(exact, 0), CacheUse::keep}, {field->data(exact, 1), CacheUse::keep}}},
      csw};
  launch<128>(links.lattice().queue(), "plaqos::build_clover", build.box.geometry.volume, build);
  return field;
}

}  // namespace plaqos::detail
