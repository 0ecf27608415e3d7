#include "plasma.hpp"

namespace {

/// Kahan's sum: it carries what each addition has rounded away into the next.
struct compensated_sum {
  double sum = 0;
  double carry = 0;

  void add(double term) {
    const double corrected = term - carry;
    const double next = sum + corrected;
    carry = (next - sum) - corrected;
    sum = next;
  }
};

}  // namespace

double energy_gained(double store, const std::vector<float>& deposits) {
  compensated_sum total{store};
  for (const float deposit : deposits) {
    if (deposit < 0) break;
    total.add(1e-4 * deposit);
  }
  return total.sum - store;
}
