#include <plaqos/comm/detail/lattice_state.hpp>

#include "destination_state.hpp"
#include "file_part.hpp"
#include "same_on_ranks.hpp"

namespace plaqos {
namespace detail {
namespace {

OutputNames agreed_names(const Communicator& comm, const std::string& path,
                         OnExisting on_existing) {
  require_same_text(comm, "the name of a file", path);
  return naming_file("write", path, [&] {
    comm.require_shared("whether to replace it", {on_existing});
    return OutputNames(comm, path);
  });
}

}  // namespace

DestinationState::DestinationState(const std::string& given_path, OnExisting on_existing,
                                   MPI_Comm comm)
    : comm_(comm),
      path_(given_path),
      old_file_(on_existing == OnExisting::replace ? OutputFile::OldFile::replace
                                                   : OutputFile::OldFile::refuse),
      names_(agreed_names(comm_, given_path, on_existing)) {}

void DestinationState::reserve(std::int64_t bytes) {
  comm_.require_shared("the size to reserve", {bytes});
  require(bytes >= 0, "the size to reserve is negative: ", bytes);
  reserved_.emplace(comm_, names_, old_file_, bytes);
  reserved_->keep_only_space();
}

OutputFile DestinationState::open(const Communicator& writers, std::int64_t bytes) {
  require(comm_.has_same_ranks(writers), "the field and the Destination are on different ranks");
  reserved_.reset();
  return {writers, names_, old_file_, bytes};
}

Destination replacing(const std::string& path, const Lattice& lattice) {
  return Destination(path, OnExisting::replace, lattice.state().comm.handle());
}

}  // namespace detail

Destination::Destination(const std::string& path, OnExisting on_existing, MPI_Comm comm)
    : state_(std::make_shared<detail::DestinationState>(path, on_existing, comm)) {}

void Destination::reserve(std::int64_t bytes) {
  detail::naming_file("write", path(), [&] { state_->reserve(bytes); });
}

const std::string& Destination::path() const { return state_->path(); }
const std::string& Destination::temporary_path() const { return state_->temporary_path(); }

void require_writable(const std::string& path, MPI_Comm comm) {
  Destination(path, OnExisting::replace, comm).reserve(0);
}

}  // namespace plaqos
