#include "oracle/plain.hpp"

#include <Eigen/SVD>
#include <random>

namespace plaqos::oracle {

int Box::site(const Site& x) const {
  int number = 0;
  for (int mu = 3; mu >= 0; --mu) {
    number = number * extents[mu] + (x[mu] % extents[mu] + extents[mu]) % extents[mu];
  }
  return number;
}

Site Box::coordinates(int site) const {
  Site x{};
  for (int mu = 0; mu < 4; ++mu) {
    x[mu] = site % extents[mu];
    site /= extents[mu];
  }
  return x;
}

Site moved(Site x, int mu, int steps) {
  x[mu] += steps;
  return x;
}

Number boundary_factor(const Box& box, const Phases& phases, const Site& x) {
  Number factor = 1;
  for (int mu = 0; mu < 4; ++mu) {
    for (int at = x[mu]; at >= box.extents[mu]; at -= box.extents[mu]) factor *= phases[mu];
    for (int at = x[mu]; at < 0; at += box.extents[mu]) factor /= phases[mu];
  }
  return factor;
}

Matrix unit_matrix() { return {{1, 0, 0, 0, 1, 0, 0, 0, 1}}; }

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j)
      product(i, j) = a(i, 0) * b(0, j) + a(i, 1) * b(1, j) + a(i, 2) * b(2, j);
  }
  return product;
}

Matrix operator*(Number a, const Matrix& m) {
  Matrix product = m;
  for (Number& element : product.elements) element *= a;
  return product;
}

Matrix operator+(const Matrix& a, const Matrix& b) {
  Matrix sum = a;
  for (int k = 0; k < 9; ++k) sum.elements[k] += b.elements[k];
  return sum;
}

Matrix operator-(const Matrix& a, const Matrix& b) { return a + -1.0 * b; }

Matrix adjoint(const Matrix& m) {
  Matrix result;
  for (int k = 0; k < 9; ++k) result(k / 3, k % 3) = std::conj(m(k % 3, k / 3));
  return result;
}

Number trace(const Matrix& m) { return m(0, 0) + m(1, 1) + m(2, 2); }

Number determinant(const Matrix& m) {
  Number sum = 0;
  for (int j = 0; j < 3; ++j) {
    sum +=
        m(0, j) * (m(1, (j + 1) % 3) * m(2, (j + 2) % 3) - m(1, (j + 2) % 3) * m(2, (j + 1) % 3));
  }
  return sum;
}

Matrix unitary_part(const Matrix& v) {
  if (v.elements == Matrix{}.elements) return v;
  using Dense = Eigen::Matrix<Number, 3, 3, Eigen::RowMajor>;
  const Eigen::JacobiSVD<Dense, Eigen::NoQRPreconditioner> svd(
      Dense(v.elements.data()), Eigen::ComputeFullU | Eigen::ComputeFullV);
  Matrix left, right;
  std::copy_n(svd.matrixU().data(), 9, left.elements.data());
  std::copy_n(svd.matrixV().data(), 9, right.elements.data());
  return left * adjoint(right);
}

Matrix matrix_at(const Values& matrices, int k) {
  Matrix m;
  std::copy_n(&matrices.at(9 * k), 9, m.elements.begin());
  return m;
}

void set_matrix(Values& matrices, int k, const Matrix& m) {
  std::copy_n(m.elements.begin(), 9, &matrices.at(9 * k));
}

Matrix path_product(const Box& box, const Values& links, Site x, const Path& path) {
  Matrix product = unit_matrix();
  for (const int step : path) {
    const int mu = std::abs(step) - 1;
    if (step < 0) --x[mu];
    const Matrix link = matrix_at(links, 4 * box.site(x) + mu);
    product = product * (step > 0 ? link : adjoint(link));
    if (step > 0) ++x[mu];
  }
  return product;
}

double plaquette(const Box& box, const Values& links) {
  double sum = 0;
  for (int site = 0; site < box.volume(); ++site) {
    for (int a = 1; a <= 4; ++a) {
      for (int b = 1; b < a; ++b) {
        sum += trace(path_product(box, links, box.coordinates(site), {a, b, -a, -b})).real();
      }
    }
  }
  return sum / (18 * box.volume());
}

Values random_numbers(std::size_t count, unsigned seed) {
  std::mt19937 generator(seed);
  std::normal_distribution<double> normal;
  Values values(count);
  for (Number& value : values) value = {normal(generator), normal(generator)};
  return values;
}

Values random_su3(int count, unsigned seed) {
  Values matrices = random_numbers(9 * count, seed);
  for (int k = 0; k < count; ++k) {
    const Matrix u = unitary_part(matrix_at(matrices, k));
    set_matrix(matrices, k, std::polar(1.0, -std::arg(determinant(u)) / 3) * u);
  }
  return matrices;
}

Values unit_links(const Box& box) {
  Values links(36 * box.volume());
  for (int k = 0; k < 4 * box.volume(); ++k) set_matrix(links, k, unit_matrix());
  return links;
}

Values cut_in_time(const Box& box, Values links, int width) {
  for (int site = 0; site < box.volume(); ++site) {
    const Site x = box.coordinates(site);
    if (x[3] == box.extents[3] - 1 && x[0] < width) set_matrix(links, 4 * site + 3, {});
  }
  return links;
}

Values rotated_links(const Box& box, const Values& g, const Values& links, int reach) {
  Values result(links.size());
  for (int k = 0; k < 4 * box.volume(); ++k) {
    const int end = box.site(moved(box.coordinates(k / 4), k % 4, reach));
    set_matrix(result, k, matrix_at(g, k / 4) * matrix_at(links, k) * adjoint(matrix_at(g, end)));
  }
  return result;
}

Values rotated_field(const Box& box, const Values& g, const Values& field, int components) {
  Values result(field.size());
  for (int i = 0; i < static_cast<int>(field.size()); ++i) {
    const Matrix m = matrix_at(g, i / (3 * components) % box.volume());
    for (int c = 0; c < 3; ++c) result[i] += m(i % 3, c) * field[i - i % 3 + c];
  }
  return result;
}

Values combined(Number a, const Values& x, Number b, const Values& y) {
  Values result(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) result[i] = a * x[i] + b * y.at(i);
  return result;
}

double norm(const Values& x) {
  double sum = 0;
  for (const Number value : x) sum += std::norm(value);
  return std::sqrt(sum);
}

Values on_parity(const Box& box, Values field, int parity, int components) {
  for (int i = 0; i < static_cast<int>(field.size()); ++i) {
    const Site x = box.coordinates(i / (3 * components) % box.volume());
    if ((x[0] + x[1] + x[2] + x[3]) % 2 != parity) field[i] = 0;
  }
  return field;
}

}  // namespace plaqos::oracle
