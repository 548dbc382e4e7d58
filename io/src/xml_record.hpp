#pragma once

#include <map>

#include "header_text.hpp"
#include "lime_records.hpp"

namespace plaqos::detail {

/// The elements under the root of a LIME record of XML. Attributes and prefixes are not read.
class XmlRecord {
 public:
  XmlRecord(const FileBytes& file, const LimeRecord& record);

  bool has(const std::string& name) const { return elements_.contains(name); }

  std::vector<std::string> names() const;

  /// These throw unless there is exactly one such element.
  const std::string& value(const std::string& name) const { return only(name).value; }
  /// The values of its children.
  const std::vector<std::string>& items(const std::string& name) const { return only(name).items; }
  template <class Number>
  Number number(const std::string& name) const {
    return parse_number<Number>("<" + name + ">", value(name));
  }

  /// The value of the first such element; empty if there is none.
  std::string words(const std::string& name) const;

 private:
  struct Element {
    std::string value;
    std::vector<std::string> items;
  };

  const Element& only(const std::string& name) const;

  std::string type_;
  std::multimap<std::string, Element> elements_;
};

using XmlElements = std::vector<std::pair<std::string, std::string>>;

/// The bytes of such a record. Elements without a value are left out.
std::string xml_record(const std::string& type, InMessage place, const char* root,
                       const XmlElements& elements, const char* name_space = nullptr);

}  // namespace plaqos::detail
