#pragma once

#include <plaqos/fields/gamma_basis.hpp>
#include <plaqos/fields/momentum_field.hpp>

namespace plaqos {

namespace detail {

/// All that the library's kernels need to know of a View, so that the caller compiles none.
struct StridedArray {
  struct Axis {
    std::int64_t extent, stride;  ///< in complex numbers
  };

  void* data;
  Precision precision;
  Memory memory;
  SiteNumbering numbering;
  std::vector<Axis> axes;
};

void import_array(FermionField& field, const StridedArray& array, GammaBasis basis);
void import_array(GaugeField& gauge, const StridedArray& array);
void import_array(MomentumField& momenta, const StridedArray& array);
void export_array(const StridedArray& array, const FermionField& field, GammaBasis basis);
void export_array(const StridedArray& array, const MatrixField& field);

}  // namespace detail
}  // namespace plaqos
