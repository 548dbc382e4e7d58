#include "header_fuzzing.hpp"

namespace plaqos::test {
namespace {

using namespace detail;

void expect(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

void parse_as_gauge(const FileBytes& file, const ReadOptions& options) {
  for (const GaugeHeader& header : parse_gauge_header(file, options)) {
    for (const int n : header.extents) expect(n >= 2 && n % 2 == 0, "an unusable extent");
    expect(header.data_offset > 0 && header.data_bytes() <= file.size - header.data_offset,
           "links outside the file");
  }
}

void parse_as_npy(const FileBytes& file) {
  const NpyHeader header = parse_npy_header(file);
  std::uint64_t bytes = 2 * real_bytes(header.precision);
  for (const std::int64_t length : header.shape) bytes *= length;
  expect(static_cast<std::int64_t>(bytes) == file.size - header.data_offset,
         "numbers that do not fill the file");
}

bool succeeds(const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    expect(!message.empty() && message.size() < 600, "an empty or endless message");
    for (const char c : message) expect(c >= ' ' && c <= '~', "raw bytes in a message");
    return false;
  }
}

}  // namespace

FileBytes in_memory(std::string_view bytes) {
  return {std::ssize(bytes), [bytes](std::int64_t offset, std::string& part) {
            expect(offset >= 0 && offset + part.size() <= bytes.size(), "a read outside the file");
            bytes.copy(part.data(), part.size(), offset);
          }};
}

bool is_accepted(std::string_view bytes) {
  const FileBytes file = in_memory(bytes);
  if (bytes.starts_with('\x93')) return succeeds([&] { parse_as_npy(file); });
  return succeeds([&] { parse_as_gauge(file, {}); }) ||
         (is_lime(bytes) && succeeds([&] {
            parse_as_gauge(file, {.extents = {{2, 2, 2, 2}}});
          }));
}

}  // namespace plaqos::test

/// libFuzzer's way in, for the target plaqos-fuzz.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  plaqos::test::is_accepted({data, size});
  return 0;
}
