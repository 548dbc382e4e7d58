#include <zlib.h>

#include <iomanip>
#include <iterator>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/io/detail/vector_file.hpp>

#include "destination_state.hpp"
#include "file_part.hpp"
#include "gauge_header.hpp"
#include "input_file.hpp"
#include "vector_data.hpp"
#include "xml_record.hpp"

namespace plaqos::detail {
namespace {

constexpr int version = 1;
constexpr int most_vectors = 1 << 16;
constexpr std::int64_t most_head_bytes = 1 << 22;

enum Part { description, settings, table, data, checksums };
const std::array<std::string, 5> record_types{"plaqos-vectors", "plaqos-settings", "plaqos-table",
                                              "plaqos-vector-data", "plaqos-checksums"};

// In the order of the enumerators.
using Names = std::array<std::string, 3>;
const Names kind_names{"staggered", "wilson", "wilson_doublet"};
const Names sites_names{"even", "odd", "all"};
const Names precision_names{"float64", "float32", "fixed16"};

template <class Enum>
Enum named(const XmlRecord& record, const std::string& key, const Names& names) {
  const auto found = std::ranges::find(names, record.value(key));
  require(found != names.end(), "its <", key, "> is ", shown(record.value(key)));
  return static_cast<Enum>(found - names.begin());
}

std::uint32_t crc_of(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// Everything in front of the vectors.
std::string head_bytes(const Lattice& lattice, const VectorFileHead& head) {
  const FieldShape& shape = head.shape;
  XmlElements lists;
  for (const auto& [name, numbers] : head.settings) {
    std::string& list = lists.emplace_back(name, "").second;
    for (const double x : numbers) list += text(list.empty() ? "" : " ", std::setprecision(17), x);
  }
  const std::string numbers(reinterpret_cast<const char*>(head.table.data()),
                            head.table.size() * sizeof(double));
  return xml_record(record_types[description], InMessage::first, "plaqosVectors",
                    {{"version", text(version)},
                     {"content", head.content},
                     {"action", head.action},
                     {"dims", comma_list(lattice.extents())},
                     {"count", text(shape.sources)},
                     {"kind", kind_names[static_cast<int>(shape.kind)]},
                     {"sites", sites_names[static_cast<int>(shape.sites)]},
                     {"precision", precision_names[static_cast<int>(shape.precision)]}}) +
         xml_record(record_types[settings], InMessage::middle, "plaqosSettings", lists) +
         record_header(record_types[table], numbers.size(), InMessage::middle) + numbers +
         record_header(record_types[data], VectorData::bytes(lattice, shape), InMessage::middle);
}

std::string checksum_bytes(std::uint32_t of_head, std::uint32_t of_data) {
  const auto hex = [](std::uint32_t x) {
    return text(std::hex, std::setfill('0'), std::setw(8), x);
  };
  return xml_record(record_types[checksums], InMessage::last, "plaqosChecksums",
                    {{"head", hex(of_head)}, {"data", hex(of_data)}});
}

struct Contents {
  VectorFileHead head;
  std::int64_t data_offset;
  std::uint32_t data_checksum;
};

/// Throws unless they are those of a whole file of this version.
std::vector<LimeRecord> checked_records(const FileBytes& file) {
  require(is_lime(file.at(0, 4)), "it is not a LIME file, so it holds no modes or set-up");
  std::vector<LimeRecord> records = list_records(file);
  require(records[0].type == record_types[description], "it holds no modes or set-up");
  const int stated = XmlRecord(file, records[description]).number<int>("version");
  require(stated == version, "its format has version ", stated, "; this Plaqos reads ", version);
  require(std::ranges::equal(records, record_types, {}, &LimeRecord::type) &&
              records[data].offset <= most_head_bytes,
          "it is truncated or damaged: it lacks some of its records");
  return records;
}

Contents parse(const FileBytes& file, const Lattice& lattice, const std::string& content) {
  const std::vector<LimeRecord> records = checked_records(file);
  const XmlRecord about(file, records[description]), sums(file, records[checksums]);
  require(crc_of(file.at(0, records[data].offset)) == sums.number<std::uint32_t>("head"),
          "it is damaged: the checksum of its header is wrong");
  require(about.value("content") == content, "it holds ", shown(about.value("content")), ", not ",
          content);
  require(about.value("dims") == comma_list(lattice.extents()), "its lattice is ",
          shown(about.value("dims")), ", not ", comma_list(lattice.extents()));

  VectorFileHead head{content, about.value("action")};
  head.shape = {named<FermionKind>(about, "kind", kind_names), about.number<int>("count"),
                named<Sites>(about, "sites", sites_names),
                named<Precision>(about, "precision", precision_names)};
  require(head.shape.sources >= 1 && head.shape.sources <= most_vectors &&
              records[data].bytes == VectorData::bytes(lattice, head.shape),
          "its data do not have the size of ", head.shape.sources, " vectors");
  const XmlRecord lists(file, records[settings]);
  for (const std::string& name : lists.names()) {
    std::istringstream words(lists.value(name));
    for (std::string word; words >> word;) {
      head.settings[name].push_back(parse_number<double>("<" + name + ">", word));
    }
  }
  const std::string numbers = file.at(records[table].offset, records[table].bytes);
  for (std::size_t k = 0; k + sizeof(double) <= numbers.size(); k += sizeof(double)) {
    head.table.push_back(load_number<double>(&numbers[k], std::endian::little));
  }
  return {head, records[data].offset, sums.number<std::uint32_t>("data")};
}

}  // namespace

std::int64_t vector_file_bytes(const Lattice& lattice, const FieldShape& shape) {
  constexpr std::int64_t text_bytes = 1 << 13;
  return text_bytes + 16 * std::int64_t{shape.sources} + VectorData::bytes(lattice, shape);
}

void write_vector_file(Destination& destination, const Lattice& lattice, const VectorFileHead& head,
                       const FieldSpan& vectors) {
  const Communicator& comm = lattice.state().comm;
  naming_file("write", destination.path(), [&] {
    comm.require_shared("the number of vectors", {head.shape.sources});
    std::string front = head_bytes(lattice, head);
    comm.broadcast(front, 0);
    const std::int64_t end = std::ssize(front) + VectorData::bytes(lattice, head.shape);
    OutputFile output = destination.state().open(comm, end + std::ssize(checksum_bytes(0, 0)));
    const std::string back = checksum_bytes(
        crc_of(front),
        VectorData(lattice, head.shape).write(output.file(), std::ssize(front), vectors));
    // The head goes last, so that what a kill leaves behind cannot pass for such a file.
    comm.agree([&] {
      if (comm.rank() != 0) return;
      output.file().write(end, std::as_bytes(std::span(back)));
      output.file().write(0, std::as_bytes(std::span(front)));
    });
    output.commit();
  });
}

std::string vector_file_content(const std::string& path, const Lattice& lattice) {
  const Communicator& comm = lattice.state().comm;
  const InputFile input(comm, path);
  return naming_file("read", path, [&] {
    std::string content;
    comm.agree([&] {
      const FileBytes file = contents_of(input.file());
      content = XmlRecord(file, checked_records(file)[description]).value("content");
    });
    return content;
  });
}

void read_vector_file(const std::string& path, const Lattice& lattice, const std::string& content,
                      const std::function<void(const VectorFileHead&, const ReadVectors&)>& use) {
  const Communicator& comm = lattice.state().comm;
  const InputFile input(comm, path);
  naming_file("read", path, [&] {
    Contents found;
    comm.agree([&] { found = parse(contents_of(input.file()), lattice, content); });
    use(found.head, [&](const FieldSpan& vectors) {
      require(
          VectorData(lattice, found.head.shape).read(input.file(), found.data_offset, vectors) ==
              found.data_checksum,
          "it is damaged: the checksum of its vectors is wrong");
      require_finite(vectors, "vector");
    });
  });
}

}  // namespace plaqos::detail
