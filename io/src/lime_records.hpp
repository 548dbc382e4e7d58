#pragma once

#include <vector>

#include "file_bytes.hpp"

// LIME, the container of ILDG and SciDAC files.

namespace plaqos::detail {

struct LimeRecord {
  std::string type;
  std::int64_t offset, bytes;

  bool is_binary() const { return type == "ildg-binary-data" || type == "scidac-binary-data"; }
};

std::vector<LimeRecord> list_records(const FileBytes& file);

/// Up to its first NUL.
std::string text_of(const FileBytes& file, const LimeRecord& record);

/// The records that describe the binary one at `index`. Writers disagree on the flags that should
/// group them into messages, so this goes by position.
class LimeField {
 public:
  LimeField(const std::vector<LimeRecord>& records, std::size_t index)
      : records_(records), index_(index) {}

  const LimeRecord& data() const { return records_[index_]; }
  const LimeRecord* before(std::string_view type) const { return search(type, -1); }
  const LimeRecord* after(std::string_view type) const { return search(type, 1); }
  const LimeRecord* around(std::string_view type) const {
    const LimeRecord* record = before(type);
    return record != nullptr ? record : after(type);
  }

 private:
  const LimeRecord* search(std::string_view type, int step) const {
    for (std::size_t i = index_ + step; i < records_.size() && !records_[i].is_binary();
         i += step) {
      if (records_[i].type == type) return &records_[i];
    }
    return nullptr;
  }

  const std::vector<LimeRecord>& records_;
  std::size_t index_;
};

enum class InMessage : std::uint32_t { middle = 0, first = 0x8000, last = 0x4000 };

std::string record_header(std::string type, std::uint64_t bytes, InMessage place);

/// With the NUL that QIO's own files have.
std::string text_record(const std::string& type, const std::string& payload, InMessage place);

}  // namespace plaqos::detail
