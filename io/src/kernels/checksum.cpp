// Among the kernels, so that a CPU sums with its widest registers.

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
    joined_sites_.resize(period * site_bytes / 8);
    for (std::size_t i = 0; i < sites.size() / site_bytes; ++i) {
      const std::size_t lane = (first_site + i) % period;
      std::uint64_t* const joined = &joined_sites_[lane * site_bytes / 8];
      const std::byte* const site = &sites[i * site_bytes];
      for (std::size_t k = 0; k < site_bytes / 8; ++k) {
        joined[k] ^= load_number<std::uint64_t>(site + 8 * k, std::endian::native);
      }
      lanes_[lane] ^= 1;
    }
  }
}

// A CRC is linear but for its value on zeros. So the exclusive or of the sites' CRCs follows from
// the CRC of the exclusive or of the sites, and from whether their number is odd.
std::uint32_t Checksum::lane(std::size_t k) const {
  if (format_ == GaugeFormat::milc) return reordered(lanes_[k], encoding_.byte_order);
  if (joined_sites_.empty()) return 0;
  const std::size_t words = joined_sites_.size() / period;
  const auto crc = [&](const std::uint64_t* site) {
    return static_cast<std::uint32_t>(crc32(0, reinterpret_cast<const Bytef*>(site), 8 * words));
  };
  const std::uint32_t joined = crc(&joined_sites_[k * words]);
  return lanes_[k] == 1 ? joined : joined ^ crc(std::vector<std::uint64_t>(words).data());
}

ChecksumWords Checksum::total(const Communicator& comm) const {
  ChecksumWords words{sum_, 0};
  for (int k = 0; k < static_cast<int>(period); ++k) {
    const std::uint32_t word = lane(k);
    words[0] ^= std::rotl(word, k % 29);
    words[1] ^= std::rotl(word, k % 31);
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
