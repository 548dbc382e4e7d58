#pragma once

#include "command.hpp"

namespace plaqos::app {

/// The subcommand's output file, of which a signal leaves no part behind. Throws if it cannot be
/// written, exists without --overwrite, or is one of `inputs` under any name.
Destination checked_output(const std::string& path,
                           const std::vector<std::optional<std::string>>& inputs, const Job& job);

/// For `Report::save`.
template <class Field>
requires requires(Destination& destination, const Field& field) { write_npy(destination, field); }
std::function<void()> npy_writer(const Destination& output, Field field, Log& log) {
  return [destination = output, kept = std::make_shared<const Field>(std::move(field)),
          &log]() mutable {
    log.stage("writing " + destination.path());
    write_npy(destination, *kept);
  };
}

}  // namespace plaqos::app
