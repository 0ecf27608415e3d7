#pragma once

#include <vector>

struct charges {
  std::vector<float> x, y, z;
};

/// The potential that all the charges make at a point.
float potential_at(const charges& all, float x, float y, float z);

/// What a large store of energy gains from many small deposits. A negative one ends the list.
double energy_gained(double store, const std::vector<float>& deposits);
