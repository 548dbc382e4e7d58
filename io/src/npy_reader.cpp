#include "npy_reader.hpp"

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/precision.hpp>

namespace plaqos::detail {
namespace {

Coordinates reversed(const Coordinates& x) { return {x[3], x[2], x[1], x[0]}; }

/// The place in C order of element `number` in Fortran order.
template <class Axes>
std::int64_t place_in_c_order(std::int64_t number, const Axes& axes) {
  std::int64_t place = 0;
  for (const std::int64_t length : axes) {
    place = place * length + number % length;
    number /= length;
  }
  return place;
}

}  // namespace

SourceShape::SourceShape(const Lattice& lattice, const Shape& site_axes)
    : axes(lattice.extents().rbegin(), lattice.extents().rend()) {
  for (const std::int64_t length : site_axes) {
    axes.push_back(length);
    site_numbers *= static_cast<int>(length);
  }
}

Shape SourceShape::with_sources(std::int64_t sources) const {
  Shape all = axes;
  all.insert(all.begin(), sources);
  return all;
}

NpyReader::NpyReader(const SharedFile& file, const Lattice& lattice)
    : file_(file), lattice_(lattice) {
  lattice.state().comm.agree([&] { header_ = parse_npy_header(contents_of(file)); });
}

int NpyReader::number_bytes() const { return 2 * real_bytes(header_.precision); }

void NpyReader::read_block(std::int64_t block, const FilePart& part,
                           const std::function<void(int, Numbers)>& take) const {
  const int step = number_bytes();
  std::vector<std::byte> bytes(part.bytes(part.piece_records()));
  std::vector<std::complex<double>> buffer(bytes.size() / step);
  const auto finite_real = [&](std::size_t offset) {
    const double value = load_real(&bytes[offset], header_.precision, header_.byte_order);
    require(std::isfinite(value), "it holds a NaN or an infinity");
    return value;
  };
  part.for_each_piece([&](int first, int records) {
    const std::span piece = std::span(bytes).first(part.bytes(records));
    part.for_each_run(first, piece, [&](std::int64_t position, auto run) {
      file_.read(header_.data_offset + (block * lattice_.volume() + position) * part.record_bytes,
                 run);
    });
    const Numbers numbers = Numbers(buffer).first(piece.size() / step);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = {finite_real(i * step), finite_real(i * step + step / 2)};
    }
    take(first, numbers);
  });
}

/// The numbers of a site lie a whole lattice apart, so the rank's part is gathered on the host.
void NpyReader::read_fortran_order(int sources, const SourceShape& shape,
                                   const Transfer& give) const {
  const FilePart part{reversed(lattice_.extents()), reversed(lattice_.origin()),
                      reversed(lattice_.local_extents()), sources * number_bytes()};
  const Shape site_axes(shape.axes.begin() + 4, shape.axes.end());
  const std::size_t source_numbers = lattice_.local_volume() * shape.site_numbers;
  std::vector<std::complex<double>> all(sources * source_numbers);
  for (int block = 0; block < shape.site_numbers; ++block) {
    const std::int64_t in_site = place_in_c_order(block, site_axes);
    read_block(block, part, [&](int first, Numbers numbers) {
      for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
        const std::int64_t site = place_in_c_order(first + i / sources, part.count);
        all[i % sources * source_numbers + site * shape.site_numbers + in_site] = numbers[i];
      }
    });
  }
  for (int source = 0; source < sources; ++source) {
    give(source, 0, Numbers(all).subspan(source * source_numbers, source_numbers));
  }
}

void NpyReader::read(int sources, const SourceShape& shape, const Transfer& give) const {
  lattice_.state().comm.agree([&] {
    if (header_.order == AxisOrder::fortran) return read_fortran_order(sources, shape, give);
    const FilePart part =
        FilePart::of_sites(lattice_.state().geometry, shape.site_numbers * number_bytes());
    for (int source = 0; source < sources; ++source) {
      read_block(source, part, [&](int first, Numbers numbers) { give(source, first, numbers); });
    }
  });
}

void NpyReader::read(const MatrixField& matrices) const {
  const SourceShape shape(lattice_, {4, 3, 3});
  require(header_.shape == shape.axes, "its shape is ", tuple_text(header_.shape),
          ", but [t][z][y][x][mu][row][column] on this lattice is ", tuple_text(shape.axes));
  read(1, shape,
       [&](int /*source*/, int first, Numbers numbers) { matrices.import_sites(first, numbers); });
}

}  // namespace plaqos::detail
