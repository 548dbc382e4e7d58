#include <plaqos/fields/detail/assign_momenta.hpp>
#include <plaqos/fields/detail/site_staging.hpp>
#include <plaqos/io/npy.hpp>

#include "destination_state.hpp"
#include "input_file.hpp"
#include "npy_reader.hpp"
#include "stored_links.hpp"

namespace plaqos {
namespace detail {
namespace {

SourceShape shape_of(const Lattice& lattice, FermionKind kind) {
  if (kind == FermionKind::staggered) return {lattice, {3}};
  return {lattice, kind == FermionKind::wilson ? Shape{4, 3} : Shape{2, 4, 3}};
}

void write_array(Destination& destination, const Lattice& lattice, const Shape& axes, int sources,
                 int site_numbers, const Transfer& take) {
  const Communicator& comm = lattice.state().comm;
  comm.require_shared("the shape of the field", {sources, site_numbers});
  const std::string header = npy_header_bytes(axes);
  const FilePart part = FilePart::of_sites(lattice.state().geometry, 16 * site_numbers);
  const auto offset = [&](int source, std::int64_t position) {
    return std::ssize(header) + (source * lattice.volume() + position) * part.record_bytes;
  };
  OutputFile output = destination.state().open(comm, offset(sources, 0));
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

void write_matrices(Destination& destination, const MatrixField& field) {
  const SourceShape shape(field.lattice(), {4, 3, 3});
  naming_file("write", destination.path(), [&] {
    write_array(
        destination, field.lattice(), shape.axes, 1, shape.site_numbers,
        [&](int /*source*/, int first, Numbers numbers) { field.export_sites(first, numbers); });
  });
}

template <class Field>
void write_replacing(const std::string& path, const Field& field) {
  Destination destination = replacing(path, field.lattice());
  write_npy(destination, field);
}

}  // namespace
}  // namespace detail

using namespace detail;

void write_npy(Destination& destination, const FermionField& field) {
  const SourceShape shape = shape_of(field.lattice(), field.shape().kind);
  const int sources = field.shape().sources;
  naming_file("write", destination.path(), [&] {
    write_array(destination, field.lattice(), shape.with_sources(sources), sources,
                shape.site_numbers, [&](int source, int first, Numbers numbers) {
                  export_vectors(field.span(), source, first, numbers);
                });
  });
}

void write_npy(Destination& destination, const GaugeField& gauge) {
  write_matrices(destination, gauge.links());
}

void write_npy(Destination& destination, const MomentumField& momenta) {
  write_matrices(destination, momenta.matrices());
}

void write_npy(const std::string& path, const FermionField& field) { write_replacing(path, field); }
void write_npy(const std::string& path, const GaugeField& gauge) { write_replacing(path, gauge); }
void write_npy(const std::string& path, const MomentumField& momenta) {
  write_replacing(path, momenta);
}

std::int64_t npy_file_bytes(const Lattice& lattice, const FieldShape& shape) {
  const SourceShape source = shape_of(lattice, shape.kind);
  return std::ssize(npy_header_bytes(source.with_sources(shape.sources))) +
         16 * lattice.volume() * source.site_numbers * shape.sources;
}

FermionField read_npy_fermions(const std::string& path, const Lattice& lattice, FermionKind kind) {
  const Communicator& comm = lattice.state().comm;
  const InputFile input(comm, path);
  return naming_file("read", path, [&] {
    comm.require_shared("the kind of field", {kind});
    const SourceShape shape = shape_of(lattice, kind);
    const NpyReader array(input.file(), lattice);
    const Shape& axes = array.header().shape;
    const int sources = axes.size() > shape.axes.size() ? static_cast<int>(axes[0]) : 1;
    require(axes == shape.axes || axes == shape.with_sources(sources), "its shape is ",
            tuple_text(axes), ", but a field on this lattice is ", tuple_text(shape.axes),
            ", with t first and x fourth, after an optional axis of sources");
    FermionField field(lattice, {.kind = kind, .sources = sources});
    array.read(sources, shape, [&](int source, int first, Numbers numbers) {
      import_vectors(field.span(), source, first, numbers);
    });
    return field;
  });
}

GaugeField read_npy_gauge(const std::string& path, const Lattice& lattice, ReadLinks links) {
  const Communicator& comm = lattice.state().comm;
  const InputFile input(comm, path);
  return naming_file("read", path, [&] {
    comm.require_shared("the read options", {links});
    const NpyReader array(input.file(), lattice);
    const GaugeHeader header{.format = GaugeFormat::npy,
                             .encoding = {array.header().precision, array.header().byte_order}};
    return StoredLinks(input.file(), header, lattice, {.links = links}).accept().gauge;
  });
}

MomentumField read_npy_momenta(const std::string& path, const Lattice& lattice) {
  const InputFile input(lattice.state().comm, path);
  return naming_file("read", path, [&] {
    const MatrixField matrices(lattice, "momenta of a file");
    NpyReader(input.file(), lattice).read(matrices);
    MomentumField momenta(lattice);
    assign_momenta(momenta, matrices);
    return momenta;
  });
}

}  // namespace plaqos
