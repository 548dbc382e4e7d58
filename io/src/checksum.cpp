#include "checksum.hpp"

#include <zlib.h>

#include <iomanip>
#include <plaqos/comm/detail/shared_file.hpp>

namespace plaqos::detail {

void Checksum::add(std::int64_t first_site, std::span<const std::byte> sites) {
  const std::size_t site_bytes = encoding_.site_bytes();
  const std::size_t words = sites.size() / 4;
  if (format_ == GaugeFormat::nersc) {
    const std::endian order = encoding_.byte_order;
    std::uint32_t sum = 0;
    for (std::size_t k = 0; k < words; ++k) sum += load_number<std::uint32_t>(&sites[4 * k], order);
    sum_ += sum;
  } else if (format_ == GaugeFormat::milc) {
    std::size_t lane = first_site * (site_bytes / 4) % period;
    for (std::size_t done = 0; done < words; lane = 0) {
      const std::size_t count = std::min(period - lane, words - done);
      for (std::size_t k = 0; k < count; ++k) {
        lanes_[lane + k] ^= load_number<std::uint32_t>(&sites[4 * (done + k)], std::endian::native);
      }
      done += count;
    }
  } else {
    for (std::size_t i = 0; i < sites.size() / site_bytes; ++i) {
      lanes_[(first_site + i) % period] ^=
          crc32(0, reinterpret_cast<const Bytef*>(&sites[i * site_bytes]), site_bytes);
    }
  }
}

ChecksumWords Checksum::total(const Communicator& comm) const {
  ChecksumWords words{sum_, 0};
  for (int k = 0; k < static_cast<int>(period); ++k) {
    const std::uint32_t lane =
        format_ == GaugeFormat::milc ? reordered(lanes_[k], encoding_.byte_order) : lanes_[k];
    words[0] ^= std::rotl(lane, k % 29);
    words[1] ^= std::rotl(lane, k % 31);
  }
  fold_over_ranks(comm, format_ == GaugeFormat::nersc ? Fold::add : Fold::exclusive_or, words);
  return words;
}

std::string checksum_text(const ChecksumWords& words, GaugeFormat format) {
  const std::string both =
      text(std::hex, std::setfill('0'), std::setw(8), words[0], ' ', std::setw(8), words[1]);
  return format == GaugeFormat::nersc ? both.substr(0, 8) : both;
}

}  // namespace plaqos::detail
