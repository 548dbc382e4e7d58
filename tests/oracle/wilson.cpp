#include "oracle/wilson.hpp"

#include <algorithm>

namespace plaqos::oracle {
namespace {

constexpr Number I{0, 1};
constexpr Number J{0, -1};

SpinMatrix product(const SpinMatrix& a, const SpinMatrix& b) {
  SpinMatrix result{};
  for (int k = 0; k < 64; ++k) result[k / 4] += a[k / 16 * 4 + k % 4] * b[k % 4 * 4 + k / 4 % 4];
  return result;
}

SpinMatrix gamma5(const Gammas& g) { return product(product(g[3], g[0]), product(g[1], g[2])); }

/// The four plaquettes at x, all turning the same way.
Matrix leaves(const Box& box, const Values& links, const Site& x, int mu, int nu) {
  Path path{mu + 1, nu + 1, -mu - 1, -nu - 1};
  Matrix sum;
  for (int leaf = 0; leaf < 4; ++leaf) {
    sum = sum + path_product(box, links, x, path);
    std::rotate(path.begin(), path.begin() + 1, path.end());
  }
  return sum;
}

Values clover_term(const Box& box, const Values& links, const Site& x, const Gammas& gammas) {
  Values term(144);
  for (int nu = 0; nu < 4; ++nu) {
    for (int mu = 0; mu < nu; ++mu) {
      const Matrix q = leaves(box, links, x, mu, nu);
      const Matrix strength = q - adjoint(q);
      const SpinMatrix spin = product(gammas[mu], gammas[nu]);
      for (int k = 0; k < 144; ++k) {
        term[k] -= spin[k / 36 * 4 + k % 12 / 3] * strength(k / 12 % 3, k % 3) / 16.0;
      }
    }
  }
  return term;
}

/// Gauss-Jordan elimination with row pivots: b becomes m⁻¹ b. Returns ln |det m|.
double eliminate(Values m, Number* b, int n) {
  double log_determinant = 0;
  for (int k = 0; k < n; ++k) {
    int pivot = k;
    for (int i = k; i < n; ++i) {
      if (std::norm(m[i * n + k]) > std::norm(m[pivot * n + k])) pivot = i;
    }
    for (int j = 0; j < n; ++j) std::swap(m[k * n + j], m[pivot * n + j]);
    std::swap(b[k], b[pivot]);
    log_determinant += std::log(std::abs(m[k * n + k]));
    for (int i = 0; i < n; ++i) {
      if (i == k || m[i * n + k] == 0.0) continue;
      const Number factor = m[i * n + k] / m[k * n + k];
      for (int j = k; j < n; ++j) m[i * n + j] -= factor * m[k * n + j];
      b[i] -= factor * b[k];
    }
  }
  for (int k = 0; k < n; ++k) b[k] /= m[k * n + k];
  return log_determinant;
}

/// sum += (spin x colour) v, on one spinor.
void add_product(Number* sum, const SpinMatrix& spin, const Matrix& colour, const Number* v) {
  std::array<Number, 12> coloured{};
  for (int k = 0; k < 36; ++k) coloured[k / 3] += colour(k / 3 % 3, k % 3) * v[k / 9 * 3 + k % 3];
  for (int k = 0; k < 48; ++k) sum[k / 12 * 3 + k % 3] += spin[k / 3] * coloured[k % 12];
}

}  // namespace

const Gammas chiral_gammas{{{0, 0, 0, J, 0, 0, J, 0, 0, I, 0, 0, I, 0, 0, 0},
                            {0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, 0},
                            {0, 0, J, 0, 0, 0, 0, I, I, 0, 0, 0, 0, J, 0, 0},
                            {0, 0, -1, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0, -1, 0, 0}}};

const Gammas degrand_rossi_gammas{{{0, 0, 0, I, 0, 0, I, 0, 0, J, 0, 0, J, 0, 0, 0},
                                   {0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, 0},
                                   {0, 0, I, 0, 0, 0, 0, J, J, 0, 0, 0, 0, I, 0, 0},
                                   {0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0}}};

const Gammas non_relativistic_gammas{{{0, 0, 0, I, 0, 0, I, 0, 0, J, 0, 0, J, 0, 0, 0},
                                      {0, 0, 0, 1, 0, 0, -1, 0, 0, -1, 0, 0, 1, 0, 0, 0},
                                      {0, 0, I, 0, 0, 0, 0, J, J, 0, 0, 0, 0, I, 0, 0},
                                      {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -1}}};

Values times_gamma5(const Values& v, const Gammas& gammas) {
  const SpinMatrix spin = gamma5(gammas);
  Values result(v.size());
  for (std::size_t i = 0; i < v.size(); i += 12)
    add_product(&result[i], spin, unit_matrix(), &v[i]);
  return result;
}

WilsonMatrix::WilsonMatrix(const Box& box, Values links, const WilsonParameters& parameters,
                           const Gammas& gammas)
    : box_(box),
      links_(std::move(links)),
      boundary_(parameters.boundary),
      gammas_(gammas),
      size_(parameters.epsilon ? 24 : 12) {
  const SpinMatrix chirality = gamma5(gammas);
  for (int site = 0; site < box.volume(); ++site) {
    const Values clover = clover_term(box, links_, box.coordinates(site), gammas);
    Values& term = terms_.emplace_back(size_ * size_);
    for (int row = 0; row < size_; ++row) {
      const int i = row % 12;
      const double tau3 = row < 12 ? 1 : -1;
      Number* same_flavour = &term[row * size_ + row - i];
      for (int j = 0; j < 12; ++j) same_flavour[j] = parameters.csw * clover[12 * i + j];
      for (int spin = 0; spin < 4; ++spin) {
        same_flavour[3 * spin + i % 3] += I * parameters.mu * tau3 * chirality[i / 3 * 4 + spin];
      }
      same_flavour[i] += 1 / (2 * parameters.kappa);
      if (parameters.epsilon) term[row * size_ + (row + 12) % 24] = -*parameters.epsilon;
    }
  }
}

WilsonMatrix WilsonMatrix::adjoint() const {
  WilsonMatrix result = *this;
  result.forward_sign_ = -forward_sign_;
  for (int site = 0; site < box_.volume(); ++site) {
    for (int k = 0; k < size_ * size_; ++k) {
      result.terms_[site][k] = std::conj(terms_[site][k % size_ * size_ + k / size_]);
    }
  }
  return result;
}

Values WilsonMatrix::hop(const Values& v) const {
  Values result(v.size());
  const std::size_t length = size_ * box_.volume();
  for (int site = 0; site < box_.volume(); ++site) {
    const Site x = box_.coordinates(site);
    for (const int step : {1, 2, 3, 4, -1, -2, -3, -4}) {
      const int mu = std::abs(step) - 1;
      const int way = step > 0 ? 1 : -1;
      const Site there = moved(x, mu, way);
      const Matrix link =
          boundary_factor(box_, boundary_, there) * path_product(box_, links_, x, {step});
      SpinMatrix projector{};
      for (int k = 0; k < 16; ++k) {
        projector[k] = (k % 5 == 0 ? 1.0 : 0.0) + way * forward_sign_ * gammas_[mu][k];
      }
      for (std::size_t source = 0; source < v.size(); source += length) {
        for (int flavour = 0; flavour < size_; flavour += 12) {
          add_product(&result[source + site * size_ + flavour], projector, link,
                      &v[source + box_.site(there) * size_ + flavour]);
        }
      }
    }
  }
  return result;
}

Values WilsonMatrix::site_term(const Values& v) const {
  Values result(v.size());
  for (std::size_t first = 0; first < v.size(); first += size_) {
    const Values& term = terms_[first / size_ % box_.volume()];
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < size_; ++j) result[first + i] += term[i * size_ + j] * v[first + j];
    }
  }
  return result;
}

Values WilsonMatrix::site_inverse(const Values& v) const {
  Values result = v;
  for (std::size_t first = 0; first < v.size(); first += size_) {
    eliminate(terms_[first / size_ % box_.volume()], &result[first], size_);
  }
  return result;
}

double WilsonMatrix::log_determinant(int parity) const {
  double sum = 0;
  Values unused(size_);
  for (int site = 0; site < box_.volume(); ++site) {
    const Site x = box_.coordinates(site);
    if ((x[0] + x[1] + x[2] + x[3]) % 2 == parity) {
      sum += eliminate(terms_[site], unused.data(), size_);
    }
  }
  return sum;
}

}  // namespace plaqos::oracle
