#include "multigrid/flavours.hpp"

#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

struct CopyFlavour {
  AnyVectors<double> to, from;
  int flavour;
  bool is_to_doublet;

  PLAQOS_INLINE void operator()(int source, int record) const {
    constexpr int run = 4 * tile_width;  // the spins of a tile of sites
    const int in_doublet = record + (record / run + flavour) * run;
    to.store(source, is_to_doublet ? in_doublet : record,
             from.load(source, is_to_doublet ? record : in_doublet));
  }
};

}  // namespace

void copy_flavour(const FieldSpan& to, const FieldSpan& from, int flavour) {
  const bool is_to_doublet = to.components() > from.components();
  for_each_vector("plaqos::copy_flavour", is_to_doublet ? from : to,
                  CopyFlavour{to, from, flavour, is_to_doublet});
}

}  // namespace plaqos::detail
