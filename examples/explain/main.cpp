// Fast-math speeds up field.cpp, and breaks tally.cpp.

#include <cstdio>

#include "plasma.hpp"

int main() {
  charges all;
  for (int i = 0; i < 4096; ++i) {
    const int layer = i / 256;
    const int row = i / 16 % 16;
    all.x.push_back(static_cast<float>(i % 16));
    all.y.push_back(static_cast<float>(row));
    all.z.push_back(static_cast<float>(layer));
  }
  std::vector<float> potentials(all.x.size());
  for (std::size_t i = 0; i < all.x.size(); ++i)
    potentials[i] = potential_at(all, all.x[i], all.y[i], all.z[i]);
  std::printf("energy gained: %.0f\n", energy_gained(4e15, potentials));
}
