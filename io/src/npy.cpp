#include <cmath>
#include <plaqos/comm/detail/output_file.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/io/npy.hpp>

#include <plaqos/fields/detail/assign_momenta.hpp>
#include <plaqos/fields/detail/site_staging.hpp>
#include "file_part.hpp"
#include "npy_header.hpp"

namespace plaqos {
namespace detail {
namespace {

using Numbers = std::span<std::complex<double>>;

/// Moves a run of local sites of one source between a field and `numbers`.
using Transfer = std::function<void(int source, int first_site, Numbers numbers)>;

/// The axes of one source.
struct SourceShape {
  SourceShape(const Lattice& lattice, const Shape& site_axes) {
    axes.assign(lattice.extents().rbegin(), lattice.extents().rend());
    for (const std::int64_t length : site_axes) {
      axes.push_back(length);
      site_numbers *= static_cast<int>(length);
    }
  }

  Shape with_sources(std::int64_t sources) const {
    Shape all = axes;
    all.insert(all.begin(), sources);
    return all;
  }

  Shape axes;
  int site_numbers = 1;
};

SourceShape shape_of(const Lattice& lattice, FermionKind kind) {
  if (kind == FermionKind::staggered) return {lattice, {3}};
  return {lattice, kind == FermionKind::wilson ? Shape{4, 3} : Shape{2, 4, 3}};
}

SourceShape shape_of(const MatrixField& field) { return {field.lattice(), {field.count(), 3, 3}}; }

void write_array(const std::string& path, const Lattice& lattice, const Shape& axes, int sources,
                 int site_numbers, const Transfer& take) {
  const Communicator& comm = lattice.state().comm;
  const std::string header = npy_header_bytes(axes);
  const FilePart part = FilePart::of_sites(lattice.state().geometry, 16 * site_numbers);
  const auto offset = [&](int source, std::int64_t position) {
    return std::ssize(header) + (source * lattice.volume() + position) * part.record_bytes;
  };
  OutputFile output(comm, path, offset(sources, 0));
  comm.agree([&] {
    std::vector<std::complex<double>> buffer(part.piece_records() * site_numbers);
    for (int source = 0; source < sources; ++source) {
      part.for_each_piece([&](int first, int sites) {
        const Numbers numbers = Numbers(buffer).first(sites * site_numbers);
        take(source, first, numbers);
        part.for_each_run(first, std::as_writable_bytes(numbers), [&](auto position, auto run) {
          output.file().write(offset(source, position), run);
        });
      });
    }
  });
  // The header goes last, so that what a kill leaves behind cannot pass for an array.
  comm.agree([&] {
    if (comm.rank() == 0) output.file().write(0, std::as_bytes(std::span(header)));
  });
  output.commit();
}

class ArrayReader {
 public:
  ArrayReader(const std::string& path, const Lattice& lattice) : lattice_(lattice) {
    lattice.state().comm.agree([&] {
      file_.emplace(path, SharedFile::Access::read);
      header_ = parse_npy_header(contents_of(*file_));
    });
  }

  const Shape& axes() const { return header_.shape; }

  void read(int sources, int site_numbers, const Transfer& give) const {
    const int step = real_bytes(header_.precision);
    const FilePart part = FilePart::of_sites(lattice_.state().geometry, 2 * step * site_numbers);
    lattice_.state().comm.agree([&] {
      std::vector<std::byte> bytes(part.bytes(part.piece_records()));
      std::vector<std::complex<double>> buffer(part.piece_records() * site_numbers);
      for (int source = 0; source < sources; ++source) {
        part.for_each_piece([&](int first, int sites) {
          part.for_each_run(first, std::span(bytes).first(part.bytes(sites)),
                            [&](auto position, auto run) {
                              const std::int64_t record = source * lattice_.volume() + position;
                              file_->read(header_.data_offset + record * part.record_bytes, run);
                            });
          const Numbers numbers = Numbers(buffer).first(sites * site_numbers);
          for (std::size_t i = 0; i < numbers.size(); ++i) {
            numbers[i] = {finite_real(&bytes[2 * i * step]),
                          finite_real(&bytes[(2 * i + 1) * step])};
          }
          give(source, first, numbers);
        });
      }
    });
  }

 private:
  double finite_real(const std::byte* bytes) const {
    const double value = load_real(bytes, header_.precision, header_.byte_order);
    require(std::isfinite(value), "it holds a NaN or an infinity");
    return value;
  }

  Lattice lattice_;
  std::optional<SharedFile> file_;
  NpyHeader header_{};
};

void write_npy_matrices(const std::string& path, const MatrixField& field) {
  const SourceShape shape = shape_of(field);
  naming_file("write", path, [&] {
    write_array(
        path, field.lattice(), shape.axes, 1, shape.site_numbers,
        [&](int /*source*/, int first, Numbers numbers) { field.export_sites(first, numbers); });
  });
}

void read_npy_matrices(const std::string& path, const MatrixField& field) {
  const SourceShape shape = shape_of(field);
  naming_file("read", path, [&] {
    const ArrayReader array(path, field.lattice());
    field.lattice().state().comm.agree([&] {
      require(array.axes() == shape.axes, "its shape is ", tuple_text(array.axes()),
              ", but [t][z][y][x][mu][row][column] on this lattice is ", tuple_text(shape.axes));
    });
    array.read(1, shape.site_numbers, [&](int /*source*/, int first, Numbers numbers) {
      field.import_sites(first, numbers);
    });
  });
}

}  // namespace
}  // namespace detail

using namespace detail;

void write_npy(const std::string& path, const FermionField& field) {
  const SourceShape shape = shape_of(field.lattice(), field.shape().kind);
  const int sources = field.shape().sources;
  naming_file("write", path, [&] {
    write_array(path, field.lattice(), shape.with_sources(sources), sources, shape.site_numbers,
                [&](int source, int first, Numbers numbers) {
                  export_vectors(field.span(), source, first, numbers);
                });
  });
}

void write_npy(const std::string& path, const GaugeField& gauge) {
  write_npy_matrices(path, gauge.links());
}

void write_npy(const std::string& path, const MomentumField& momenta) {
  write_npy_matrices(path, momenta.matrices());
}

FermionField read_npy_fermions(const std::string& path, const Lattice& lattice, FermionKind kind) {
  const SourceShape shape = shape_of(lattice, kind);
  return naming_file("read", path, [&] {
    const ArrayReader array(path, lattice);
    const Shape& axes = array.axes();
    const int sources = axes.size() > shape.axes.size() ? static_cast<int>(axes[0]) : 1;
    lattice.state().comm.agree([&] {
      require(axes == shape.axes || axes == shape.with_sources(sources), "its shape is ",
              tuple_text(axes), ", but a field on this lattice is ", tuple_text(shape.axes),
              ", with t first and x fourth, after an optional axis of sources");
    });
    FermionField field(lattice, {.kind = kind, .sources = sources});
    array.read(sources, shape.site_numbers, [&](int source, int first, Numbers numbers) {
      import_vectors(field.span(), source, first, numbers);
    });
    return field;
  });
}

GaugeField read_npy_gauge(const std::string& path, const Lattice& lattice) {
  const MatrixField links(lattice, "gauge field");
  read_npy_matrices(path, links);
  return GaugeField(links);
}

MomentumField read_npy_momenta(const std::string& path, const Lattice& lattice) {
  const GaugeField matrices = read_npy_gauge(path, lattice);
  MomentumField momenta(lattice);
  naming_file("read", path, [&] { assign_momenta(momenta, matrices.links()); });
  return momenta;
}

}  // namespace plaqos
