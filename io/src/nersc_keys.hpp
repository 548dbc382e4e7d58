#pragma once

#include <map>

#include "file_bytes.hpp"

namespace plaqos::detail {

/// The lines `KEY = value` of a NERSC header, without their comments. Other lines are passed over,
/// and keys are in upper case.
class NerscKeys {
 public:
  explicit NerscKeys(const FileBytes& file);

  /// Up to the end of the line END_HEADER.
  std::int64_t length() const { return static_cast<std::int64_t>(length_); }
  bool has(const std::string& key) const { return values_.contains(key); }

  /// A number or a keyword, in upper case. Throws if it is absent, or is given twice and differs.
  std::string value(const std::string& key) const;

  /// Free text as it is first given; empty if it is absent.
  std::string words(const std::string& key) const;

 private:
  std::multimap<std::string, std::string> values_;
  std::size_t length_ = 0;
};

}  // namespace plaqos::detail
