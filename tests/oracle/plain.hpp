#pragma once

#include <array>
#include <complex>
#include <vector>

// Slow, obvious arithmetic on whole lattices in host memory. It shares no code with the library.
// Links are [t][z][y][x][mu][row][column]; fields are [source][t][z][y][x][component][colour].

namespace plaqos::oracle {

using Number = std::complex<double>;
using Values = std::vector<Number>;
using Site = std::array<int, 4>;
using Phases = std::array<Number, 4>;

struct Box {
  Site extents;

  int volume() const { return extents[0] * extents[1] * extents[2] * extents[3]; }
  /// Coordinates wrap around.
  int site(const Site& x) const;
  Site coordinates(int site) const;
};

Site moved(Site x, int mu, int steps);

/// The factor in psi(x) = factor * psi(x wrapped into the box).
Number boundary_factor(const Box& box, const Phases& phases, const Site& x);

struct Matrix {
  std::array<Number, 9> elements{};

  Number& operator()(int row, int column) { return elements[3 * row + column]; }
  Number operator()(int row, int column) const { return elements[3 * row + column]; }
};

Matrix unit_matrix();
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator*(Number a, const Matrix& m);
Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);
Matrix adjoint(const Matrix& m);
Number trace(const Matrix& m);
Number determinant(const Matrix& m);
/// V (V†V)^(-1/2), and zero for zero.
Matrix unitary_part(const Matrix& v);

/// The k-th matrix of an array of them.
Matrix matrix_at(const Values& matrices, int k);
void set_matrix(Values& matrices, int k, const Matrix& m);

/// A step of a path: direction mu is mu + 1 forward and -(mu + 1) backward.
using Path = std::vector<int>;
Matrix path_product(const Box& box, const Values& links, Site x, const Path& path);

double plaquette(const Box& box, const Values& links);

Values random_numbers(std::size_t count, unsigned seed);
/// Spread over the whole of SU(3).
Values random_su3(int count, unsigned seed);
Values unit_links(const Box& box);
/// With zero for the time links that leave the last slice at x < width.
Values cut_in_time(const Box& box, Values links, int width);

/// G(x) U_mu(x) G(x + reach mu)†, with one matrix of `g` for each site.
Values rotated_links(const Box& box, const Values& g, const Values& links, int reach = 1);
/// G(x) psi(x), for any number of sources.
Values rotated_field(const Box& box, const Values& g, const Values& field, int components = 1);

/// a x + b y
Values combined(Number a, const Values& x, Number b, const Values& y);
double norm(const Values& x);
/// Zero on the sites of the other parity.
Values on_parity(const Box& box, Values field, int parity, int components = 1);

}  // namespace plaqos::oracle
