#include "dense.hpp"

#include <algorithm>
#include <cstring>
#include <plaqos/core/detail/require.hpp>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace plaqos::detail {
namespace {

template <class T>
void share(const Communicator& comm, std::vector<T>& numbers) {
  constexpr std::size_t piece = 1 << 24;
  for (std::size_t first = 0; comm.size() > 1 && first < numbers.size(); first += piece) {
    char* const start = reinterpret_cast<char*>(&numbers[first]);
    std::string bytes(start, std::min(piece, numbers.size() - first) * sizeof(T));
    comm.broadcast(bytes, 0);
    std::ranges::copy(bytes, start);
  }
}

void solve_on_first_rank(const Communicator& comm, const std::function<int()>& solve) {
  comm.agree([&] {
    const int status = comm.rank() == 0 ? solve() : 0;
    require(status != LAPACK_WORK_MEMORY_ERROR && status != LAPACK_TRANSPOSE_MEMORY_ERROR,
            "out of host memory in the eigensolver's dense problem");
    require(status == 0, "the eigensolver met a NaN or an infinity from the operator");
  });
}

void take_adjoint(Coefficients& matrix, std::size_t size) {
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t k = 0; k < row; ++k) std::swap(matrix[row * size + k], matrix[k * size + row]);
  }
  for (std::complex<double>& element : matrix) element = std::conj(element);
}

}  // namespace

Eigensystem eigensystem(const Communicator& comm, Coefficients matrix, int size) {
  Eigensystem result{std::vector<double>(size), std::move(matrix)};
  solve_on_first_rank(comm, [&] {
    // By columns this is the lower triangle of the conjugate. For an upper one, OpenBLAS 0.3.21
    // reads a column past the end of the matrix, which can end the program.
    Coefficients& z = result.vectors;
    const int status =
        LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', size, z.data(), size, result.values.data());
    take_adjoint(z, size);
    return status;
  });
  share(comm, result.values);
  share(comm, result.vectors);
  return result;
}

Coefficients finite_eigenvalues(const Communicator& comm, Coefficients a, Coefficients b,
                                int size) {
  if (size == 0) return {};
  Coefficients values(size);
  solve_on_first_rank(comm, [&] {
    Coefficients divisors(size);
    const int status = LAPACKE_zggev(LAPACK_COL_MAJOR, 'N', 'N', size, a.data(), size, b.data(),
                                     size, values.data(), divisors.data(), nullptr, 1, nullptr, 1);
    std::ranges::transform(values, divisors, values.begin(), std::divides());
    return status;
  });
  share(comm, values);
  std::erase_if(values, [](std::complex<double> value) { return !std::isnormal(std::abs(value)); });
  return values;
}

Quadrature quadrature(const Communicator& comm, std::vector<double> diagonal,
                      std::vector<double> beside) {
  const int size = static_cast<int>(diagonal.size());
  Quadrature rule{std::move(diagonal), std::vector<double>(size)};
  solve_on_first_rank(comm, [&] {
    std::vector<double> vectors(size * size);
    const int status = LAPACKE_dstevd(LAPACK_COL_MAJOR, 'V', size, rule.nodes.data(), beside.data(),
                                      vectors.data(), size);
    for (int k = 0; k < size; ++k) rule.weights[k] = vectors[k * size] * vectors[k * size];
    return status;
  });
  share(comm, rule.nodes);
  share(comm, rule.weights);
  return rule;
}

}  // namespace plaqos::detail
