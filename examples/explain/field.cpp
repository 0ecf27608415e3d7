#include <cmath>

#include "plasma.hpp"

float potential_at(const charges& all, float x, float y, float z) {
  float sum = 0;
  for (std::size_t i = 0; i < all.x.size(); ++i) {
    const float dx = all.x[i] - x;
    const float dy = all.y[i] - y;
    const float dz = all.z[i] - z;
    sum += 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 1);
  }
  return sum;
}
