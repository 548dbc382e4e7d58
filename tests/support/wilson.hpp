#pragma once

#include <plaqos/core/detail/backend.hpp>

#include "oracle/wilson.hpp"
#include "support/support.hpp"

namespace plaqos::test {

inline constexpr WilsonOptions plain_wilson{.kappa = 0.12};
inline constexpr WilsonOptions clover{.kappa = 0.11, .csw = 1.2};
inline constexpr WilsonOptions twisted_mass{.kappa = 0.12, .mu = -0.3};
inline constexpr WilsonOptions twisted_clover{.kappa = 0.11, .csw = 1.2, .mu = 0.3};
inline constexpr WilsonOptions doublet{.kappa = 0.11, .csw = 1.2, .mu = 0.3, .epsilon = 0.4};
inline constexpr WilsonOptions doublet_without_clover{.kappa = 0.12, .mu = 0.3, .epsilon = -0.2};
inline constexpr std::array all_wilson_actions{plain_wilson,   clover,  twisted_mass,
                                               twisted_clover, doublet, doublet_without_clover};

template <class T>
WilsonOptions with(WilsonOptions options, T WilsonOptions::*option, std::type_identity_t<T> value) {
  options.*option = value;
  return options;
}

inline oracle::WilsonParameters parameters_of(const WilsonOptions& options) {
  return {options.kappa, options.csw, options.mu, options.epsilon, options.boundary};
}

/// Some tests of Wilson quarks take a CPU a quarter of an hour.
inline bool runs_everything() {
  return detail::has_device_memory() || std::getenv("PLAQOS_SLOW_TESTS") != nullptr;
}

/// For the messages of failed tests.
inline std::string name_of(const WilsonOptions& options) {
  return std::string(options.epsilon ? "doublet" : "one flavour") + ", csw " +
         std::to_string(options.csw) + ", mu " + std::to_string(options.mu);
}

}  // namespace plaqos::test
