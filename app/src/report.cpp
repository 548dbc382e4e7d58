#include "report.hpp"

#include <mpi.h>
#include <unistd.h>

#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace plaqos::app {
namespace {

constexpr const char* clear_line = "\r\033[K";

template <class T>
nlohmann::ordered_json json_value(const T& value) {
  if constexpr (std::is_same_v<T, std::complex<double>>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

template <class T>
void write_cell(std::ostream& out, const T& value) {
  if constexpr (std::is_same_v<T, std::nullptr_t>) {
    out << '-';
  } else if constexpr (std::is_same_v<T, bool>) {
    out << (value ? "yes" : "no");
  } else if constexpr (std::is_same_v<T, Coordinates>) {
    out << value[0] << ',' << value[1] << ',' << value[2] << ',' << value[3];
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    out << std::scientific << std::right;
    for (std::size_t i = 0; i < value.size(); ++i)
      out << '\n' << std::setw(5) << i << "  " << value[i];
  } else {
    out << value;
  }
}

}  // namespace

std::string Report::json() const {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const auto& entry : entries) {
    object[entry.first] =
        std::visit([](const auto& value) { return json_value(value); }, entry.second);
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string Report::table() const {
  std::ostringstream out;
  for (const auto& entry : entries) {
    const bool is_list = std::holds_alternative<std::vector<double>>(entry.second);
    out << std::left << std::setw(is_list ? 0 : 18) << entry.first << std::defaultfloat
        << std::setprecision(10);
    std::visit([&](const auto& value) { write_cell(out, value); }, entry.second);
    out << '\n';
  }
  return out.str();
}

bool is_first_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

ProgressLine::ProgressLine() : visible_(is_first_rank() && isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  if (visible_) std::cerr << clear_line << std::flush;
}

void ProgressLine::show(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (!visible_ || now - last_shown_ < std::chrono::milliseconds(100)) return;
  last_shown_ = now;
  std::cerr << clear_line << text << std::flush;
}

}  // namespace plaqos::app
