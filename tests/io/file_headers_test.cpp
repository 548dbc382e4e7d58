#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "header_fuzzing.hpp"
#include "support/files.hpp"

namespace plaqos::test {
namespace {

using detail::GaugeHeader;
using oracle::FileLayout;
using oracle::lime_record;
using std::endian;
using Edits = std::vector<std::pair<std::string, std::string>>;

const oracle::Box box{{2, 4, 2, 6}};

const Values& links() {
  static const Values values = oracle::random_su3(4 * box.volume(), 1);
  return values;
}

std::string file_of(const FileLayout& layout) { return gauge_file(box, links(), layout); }

GaugeHeader parse(const std::string& bytes) {
  return detail::parse_gauge_header(in_memory(bytes), {})[0];
}

/// All that a reader takes from a file.
std::string meaning(const std::string& bytes) {
  const GaugeHeader h = parse(bytes);
  return testing::PrintToString(
      std::tuple(h.format, h.extents, h.encoding.precision, h.encoding.byte_order, h.encoding.rows,
                 h.checksum, h.plaquette.value_or(detail::StatedMean{}).value,
                 h.link_trace.value_or(detail::StatedMean{}).value,
                 std::hash<std::string>()(bytes.substr(h.data_offset, h.data_bytes()))));
}

std::string all_replaced(std::string words, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = words.find(from, at)) != std::string::npos; at += to.size()) {
    words.replace(at, from.size(), to);
  }
  return words;
}

TEST(HeadersAlone, EditedNerscHeadersReadTheSame) {
  const Edits edits{{"\n", "\r\n"},
                    {"\n", "\r"},
                    {"\n", " \t\n\n"},
                    {" = ", "="},
                    {" = ", "\t=   "},
                    {"\nDIM", "\n   DIM"},
                    {"DATATYPE = 4D_SU3_GAUGE", "datatype = 4d_su3_gauge"},
                    {"BEGIN_HEADER", "\xEF\xBB\xBF\nBEGIN_HEADER"},
                    {"CHECKSUM = ", "CHECKSUM = 0x"},
                    {"DIMENSION_4 = ", "DIMENSION_4 = +0"},
                    {"CHECKSUM", "CREATOR = Jos\xE9 = me\nEMPTY =\nEMPTY = 1\nnotes\nCHECKSUM"},
                    {"CHECKSUM", "# DIMENSION_1 = 8\nNOTE = see END_HEADER\nCHECKSUM"},
                    {"CHECKSUM", "DIMENSION_1 = 2\nCHECKSUM"},
                    {"\n", " # a comment = 1\n"},
                    {"\n", "\t! another\n"},
                    {"\nFLOAT", "D+00#plaquette\nFLOAT"},
                    {"BIG", ""},
                    {"LITTLE", ""}};
  for (const FileLayout& layout : oracle::all_layouts()) {
    if (layout.format != "nersc") continue;
    const std::string bytes = file_of(layout), data = link_bytes(box, links(), layout);
    const std::string header = bytes.substr(0, bytes.size() - data.size());
    for (const auto& [from, to] : edits) {
      EXPECT_EQ(meaning(all_replaced(header, from, to) + data), meaning(bytes)) << to;
    }
    EXPECT_EQ(meaning(bytes + "\r\n"), meaning(bytes));

    std::vector<std::string> lines;
    std::istringstream stream(header);
    for (std::string line; std::getline(stream, line);) lines.push_back(line + '\n');
    std::reverse(lines.begin() + 1, lines.end() - 1);
    EXPECT_EQ(meaning(std::accumulate(lines.begin(), lines.end(), std::string()) + data),
              meaning(bytes));
  }
}

TEST(HeadersAlone, NerscLinksMayBeginWithBytesThatLookLikeBlanks) {
  const FileLayout layout{"nersc", 64, endian::little};
  std::string bytes = file_of(layout);
  const std::int64_t start = parse(bytes).data_offset;
  bytes.replace(start, 2, "\n\n");
  bytes.back() = ' ';
  EXPECT_EQ(parse(bytes).data_offset, start);
  EXPECT_EQ(parse(bytes + '\n').data_offset, start);
  // Now lines end in CR alone, and the first byte of the links makes the last look like CR LF.
  std::replace(bytes.begin(), bytes.begin() + start, '\n', '\r');
  EXPECT_EQ(parse(bytes).data_offset, start);
}

TEST(HeadersAlone, UnclearNerscHeadersAreRefusedByName) {
  const std::string bytes = file_of({"nersc", 32});
  const auto with = [&](const char* from, const char* to) { parse(replaced(bytes, from, to)); };
  EXPECT_ERROR(with("DIMENSION_2 = 4", ""), "has no DIMENSION_2");
  EXPECT_ERROR(with("DIMENSION_2 = 4", "DIMENSION_2 = 4.5"), "DIMENSION_2 is '4.5'");
  EXPECT_ERROR(with("CHECKSUM", "DIMENSION_1 = 4\nCHECKSUM"), "gives DIMENSION_1 twice");
  EXPECT_ERROR(with("PLAQUETTE =", "PLAQUETTE = 0,5\nWAS ="), "PLAQUETTE is '0,5'");
  EXPECT_ERROR(with("CHECKSUM =", "CHECKSUM = 123456789\nWAS ="), "hexadecimal number of 32 bits");
  EXPECT_ERROR(with("SU3", "SU2"), "DATATYPE is '4D_SU2_GAUGE_3X3'");
  EXPECT_ERROR(with("IEEE32", "VAX32"), "FLOATING_POINT is 'VAX32BIG'");
  EXPECT_ERROR(with("IEEE32", "IEEE64"), "its size disagrees");
  EXPECT_ERROR(with("END_HEADER", ""), "no END_HEADER");
}

TEST(HeadersAlone, EditedXmlReadsTheSame) {
  const FileLayout layout{"ildg", 32};
  const std::string bytes = file_of(layout), xml = ildg_format_xml(box, layout);
  const auto with = [&](const std::string& from, const std::string& to) {
    return replaced(bytes, lime_record("ildg-format", xml),
                    lime_record("ildg-format", all_replaced(xml, from, to)));
  };
  const Edits edits{{"><", ">\r\n  <"},
                    {"<lx>2<", "<lx>\n 2\t<"},
                    {"<lx>2</lx><ly>4</ly>", "<ly>4</ly><!-- <lx>8</lx> --><new/><lx>2</lx>"},
                    {"<lx>2</lx>", "<ildg:lx><![CDATA[2]]></ildg:lx>"},
                    {"<ildgFormat>", "\n<?xml version='1.0'?>\n<ildgFormat xmlns='a'>"},
                    {"<ildgFormat>", "<ildgFormat a=\"1\" b=\"http://c/d.xsd>"},
                    {"<ildgFormat>", "<ildgFormat a=\"1 b=\"2\"><new c='3'/>"},
                    {"<ildgFormat>", "\xEF\xBB\xBF<ildgFormat>"},
                    {"</ildgFormat>", std::string("</ildgFormat>\0junk", 18)}};
  for (const auto& [from, to] : edits) EXPECT_EQ(meaning(with(from, to)), meaning(bytes)) << to;
  EXPECT_ERROR(parse(with("<lx>2</lx>", "")), "has no <lx>");
  EXPECT_ERROR(parse(with("<lx>2</lx>", "<lx>2</lx><lx>4</lx>")), "more than one <lx>");
  EXPECT_ERROR(parse(with("</lx>", "")), "is not XML");
  EXPECT_ERROR(parse(with("su3", "u1")), "not su3gauge");
}

TEST(HeadersAlone, ImpossibleExtentsAreRefusedFromTheHeaderAlone) {
  const std::string data(4608, 'x');
  const auto claims = [&](int n) {
    std::string binary, nersc = "BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE\n";
    for (const char digit : {'1', '2', '3', '4'}) {
      binary += detail::bytes_of(n, endian::little);
      nersc += detail::text("DIMENSION_", digit, " = ", n, '\n');
    }
    return std::vector{
        detail::bytes_of(20103, endian::little) + binary + std::string(76, '\0') + data,
        binary + std::string(8, '\0') + data, nersc + "END_HEADER\n" + data,
        lime_record("ildg-format", oracle::ildg_format_xml({{n, n, n, n}}, {"ildg"})) +
            lime_record("ildg-binary-data", data)};
  };
  for (const std::string& bytes : claims(1'000'000)) EXPECT_ERROR(parse(bytes), "between 2 and");
  for (const std::string& bytes : claims(16384)) EXPECT_ERROR(parse(bytes), "limit for a file");
  for (const std::string& bytes : claims(192)) EXPECT_ERROR(parse(bytes), "192,192,192,192 need");
  for (const std::string& bytes : claims(3)) EXPECT_ERROR(parse(bytes), "is odd");
}

TEST(HeadersAlone, SizesPast32BitsDoNotWrap) {
  for (const GaugeFormat format : {GaugeFormat::nersc, GaugeFormat::ildg, GaugeFormat::openqcd}) {
    const endian order = format == GaugeFormat::openqcd ? endian::little : endian::big;
    const detail::StatedMean mean{0.5, 0};
    const GaugeHeader header{
        format, {Precision::float64, order}, {192, 192, 192, 384}, 0, {{1, 0}}, mean, mean};
    const detail::Framing framing = frame(header);
    const std::int64_t end = std::ssize(framing.before) + 2'717'908'992 * 576;
    const auto fill = [&](std::int64_t offset, std::string& bytes) {
      if (offset >= end) framing.after.copy(bytes.data(), bytes.size(), offset - end);
      if (offset < std::ssize(framing.before)) {
        framing.before.copy(bytes.data(), bytes.size(), offset);
      }
    };
    const GaugeHeader found =
        detail::parse_gauge_header({end + std::ssize(framing.after), fill}, {})[0];
    EXPECT_EQ(found.extents, header.extents);
    EXPECT_EQ(found.data_offset + found.data_bytes(), end);
  }
}

const std::string npy_dictionary = "{'descr': '<c16', 'fortran_order': False, 'shape': (2, 3), }";

TEST(HeadersAlone, NpyHeadersOfOtherWriters) {
  const auto shape_with = [&](const std::string& from, const std::string& to) {
    const std::string bytes =
        oracle::npy_file(all_replaced(npy_dictionary, from, to), std::string(96, 'x'));
    return detail::parse_npy_header(in_memory(bytes)).shape;
  };
  const Edits edits{{" ", ""}, {"'", "\""}, {"), }", ")}"}, {"(2, 3)", "( 2L,\r\n3L, )"}};
  for (const auto& [from, to] : edits) EXPECT_EQ(shape_with(from, to), (detail::Shape{2, 3}));
  EXPECT_ERROR(shape_with("<c16", "<f8"), "dtype is '<f8'");
  EXPECT_ERROR(shape_with("False", "0"), "not True or False");
  EXPECT_ERROR(shape_with("2, 3", "1000000, 1000000, 1000000, 1000000"), "truncated");
  EXPECT_ERROR(shape_with("2, 3", "2, 2"), "too long");
  EXPECT_ERROR(shape_with("2, 3", "-2, -3"), "which no array has");
}

std::vector<std::string> samples() {
  std::vector files{oracle::npy_file(npy_dictionary, std::string(96, 'x'))};
  for (const FileLayout& layout : oracle::all_layouts()) files.push_back(file_of(layout));
  files.push_back(oracle::grid_checkpoint(box, links(), 32));
  files.push_back(oracle::old_milc_file(box, links(), endian::big, 64));
  return files;
}

TEST(HeadersAlone, EveryCutThatLosesDataIsCalledTruncation) {
  std::mt19937 random(1);
  for (const FileLayout& layout : oracle::all_layouts()) {
    const std::string bytes = file_of(layout);
    const GaugeHeader header = parse(bytes);
    for (int trial = 0; trial < 200; ++trial) {
      const std::int64_t range = header.data_offset + (trial % 2 == 0 ? 0 : header.data_bytes());
      const std::size_t length = 1 + random() % (range - 1);
      EXPECT_ERROR(parse(bytes.substr(0, length)), "truncated") << layout.name() << ' ' << length;
    }
  }
}

TEST(HeadersAlone, RandomDamageIsRefusedInWordsOrLeavesAUsableHeader) {
  std::mt19937 random(2);
  int accepted = 0, refused = 0;
  for (const std::string& sample : samples()) {
    ASSERT_TRUE(is_accepted(sample));
    for (int trial = 0; trial < 1000; ++trial) {
      std::string bytes = sample;
      for (int edits = 1 + trial % 3; edits > 0; --edits) {
        const std::size_t depth = random() % std::min<std::size_t>(bytes.size(), 500);
        const std::size_t at = random() % 4 == 0 ? bytes.size() - 1 - depth : depth;
        const char byte = random() % 2 == 0 ? "09-\n<=\xFF"[random() % 8] : char(random());
        const bool keeps_length = random() % 4 != 0;
        bytes.replace(at, keeps_length ? 1 : random() % 3, keeps_length ? 1 : random() % 3, byte);
      }
      ++(is_accepted(bytes) ? accepted : refused);
    }
  }
  EXPECT_GT(std::min(accepted, refused), 1000);
}

}  // namespace
}  // namespace plaqos::test
