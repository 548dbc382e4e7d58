#include "xml_record.hpp"

#include <pugixml.hpp>

namespace plaqos::detail {
namespace {

/// Attributes name only schemas here, and archives hold files in which one lacks its closing
/// quotation mark. So each tag is cut down to its name.
std::string without_attributes(std::string_view xml) {
  std::string result;
  while (!xml.empty()) {
    const std::string_view piece = xml.substr(0, xml.find('<', 1));
    xml.remove_prefix(piece.size());
    const std::size_t name_end = piece.find_first_of(blanks), tag_end = piece.find('>');
    if (tag_end != std::string_view::npos && name_end < tag_end && piece[0] == '<' &&
        piece[1] != '?' && piece[1] != '!' && piece[tag_end - 1] != '-') {
      result.append(piece, 0, name_end)
          .append(piece, tag_end - (piece[tag_end - 1] == '/' ? 1 : 0));
    } else {
      result += piece;
    }
  }
  return result;
}

}  // namespace

XmlRecord::XmlRecord(const FileBytes& file, const LimeRecord& record) : type_(record.type) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_string(without_attributes(text_of(file, record)).c_str());
  require(parsed, "its record ", type_, " is not XML: ", parsed.description());
  for (const pugi::xml_node& node : document.document_element().children()) {
    Element element{std::string(trimmed(node.child_value())), {}};
    for (const pugi::xml_node& item : node.children()) {
      element.items.emplace_back(trimmed(item.child_value()));
    }
    const std::string_view name = node.name();
    elements_.emplace(name.substr(name.find(':') + 1), std::move(element));
  }
}

const XmlRecord::Element& XmlRecord::only(const std::string& name) const {
  require(elements_.count(name) == 1, "its record ", type_, " has ",
          has(name) ? "more than one <" : "no <", name, ">");
  return elements_.find(name)->second;
}

std::vector<std::string> XmlRecord::names() const {
  std::vector<std::string> all;
  all.reserve(elements_.size());
  for (const auto& element : elements_) all.push_back(element.first);
  return all;
}

std::string XmlRecord::words(const std::string& name) const {
  return has(name) ? elements_.lower_bound(name)->second.value : "";
}

std::string xml_record(const std::string& type, InMessage place, const char* root,
                       const XmlElements& elements, const char* name_space) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  pugi::xml_node top = document.append_child(root);
  if (name_space != nullptr) top.append_attribute("xmlns") = name_space;
  for (const auto& [name, value] : elements) {
    if (!value.empty()) top.append_child(name.c_str()).text() = value.c_str();
  }
  std::ostringstream stream;
  document.save(stream, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return text_record(type, stream.str(), place);
}

}  // namespace plaqos::detail
