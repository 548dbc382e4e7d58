#pragma once

#include <plaqos/io/detail/vector_file.hpp>
#include <plaqos/operators/detail/origin.hpp>

namespace plaqos::detail {

/// The head of a file of `content` that was made for such an operator.
inline VectorFileHead head_for(const std::string& content, const Origin& origin) {
  VectorFileHead head{content, origin.action};
  for (const Origin::Trait& trait : origin.traits) head.settings[trait.name] = trait.numbers;
  return head;
}

/// Empty if the file has none of that name.
inline std::vector<double> setting(const VectorFileHead& head, const std::string& name) {
  return head.settings.contains(name) ? head.settings.at(name) : std::vector<double>{};
}

inline void require_made_for(const VectorFileHead& head, const Origin& now) {
  Origin saved{head.action};
  for (const Origin::Trait& trait : now.traits) {
    saved.traits.push_back({trait.name, setting(head, trait.name)});
  }
  require_same_origin(saved, now, "it was");
}

}  // namespace plaqos::detail
