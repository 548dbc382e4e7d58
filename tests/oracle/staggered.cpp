#include "oracle/staggered.hpp"

namespace plaqos::oracle {
namespace {

std::vector<std::pair<double, Path>> paths(int m, const SmearingWeights& w) {
  const Path steps{1, 2, 3, 4, -1, -2, -3, -4};
  const auto same_axis = [](int a, int b) { return std::abs(a) == std::abs(b); };
  std::vector<std::pair<double, Path>> all{{w.c1, {m}}};
  for (const int a : steps) {
    if (same_axis(a, m)) continue;
    all.push_back({w.c3, {a, m, -a}});
    all.push_back({w.lepage, {a, a, m, -a, -a}});
    for (const int b : steps) {
      if (same_axis(b, m) || same_axis(b, a)) continue;
      all.push_back({w.c5, {a, b, m, -b, -a}});
      for (const int c : steps) {
        if (same_axis(c, m) || same_axis(c, a) || same_axis(c, b)) continue;
        all.push_back({w.c7, {a, b, c, m, -c, -b, -a}});
      }
    }
  }
  return all;
}

}  // namespace

Values fat_links(const Box& box, const Values& links, const SmearingWeights& weights) {
  Values fat(links.size());
  for (int mu = 0; mu < 4; ++mu) {
    const auto all = paths(mu + 1, weights);
    for (int site = 0; site < box.volume(); ++site) {
      Matrix sum;
      for (const auto& [weight, path] : all) {
        sum = sum + weight * path_product(box, links, box.coordinates(site), path);
      }
      set_matrix(fat, 4 * site + mu, sum);
    }
  }
  return fat;
}

Values naik_links(const Box& box, const Values& links, double weight) {
  Values naik(links.size());
  for (int k = 0; k < 4 * box.volume(); ++k) {
    set_matrix(naik, k,
               weight * path_product(box, links, box.coordinates(k / 4), Path(3, k % 4 + 1)));
  }
  return naik;
}

StaggeredLinks hisq_links(const Box& box, const Values& links, double naik_epsilon) {
  Values w = fat_links(box, links, {1. / 8, 1. / 16, 1. / 64, 1. / 384, 0});
  for (int k = 0; k < 4 * box.volume(); ++k) set_matrix(w, k, unitary_part(matrix_at(w, k)));
  return {fat_links(box, w, {1 + naik_epsilon / 8, 1. / 16, 1. / 64, 1. / 384, -1. / 8}),
          naik_links(box, w, -(1 + naik_epsilon) / 24)};
}

Values staggered_hop(const Box& box, const StaggeredLinks& links, const Phases& boundary,
                     const Values& v) {
  Values result(v.size());
  const int length = 3 * box.volume();
  for (int site = 0; site < box.volume(); ++site) {
    const Site x = box.coordinates(site);
    const std::array<int, 4> eta_exponent{x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
    for (int mu = 0; mu < 4; ++mu) {
      for (const int steps : {1, -1, 3, -3}) {
        const Values& field = std::abs(steps) == 1 ? links.fat : links.naik;
        if (field.empty()) continue;
        const Site y = moved(x, mu, steps);
        const Matrix link = steps > 0 ? matrix_at(field, 4 * site + mu)
                                      : -1.0 * adjoint(matrix_at(field, 4 * box.site(y) + mu));
        const Number factor = std::pow(-1, eta_exponent[mu]) * boundary_factor(box, boundary, y);
        const int neighbour = box.site(y);
        for (std::size_t first = 0; first < v.size(); first += length) {
          for (int k = 0; k < 9; ++k) {
            result[first + 3 * site + k / 3] +=
                factor * link.elements[k] * v[first + 3 * neighbour + k % 3];
          }
        }
      }
    }
  }
  return result;
}

}  // namespace plaqos::oracle
