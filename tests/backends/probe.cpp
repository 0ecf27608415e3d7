// One build of the lane interface, as a program that any machine or emulator can run:
//
//   probe                        prints the backend, its width and whether it has fma
//   probe TYPE OPERATION FILE    applies the operation to FILE's three arrays of doubles, `width`
//                                numbers at a time, and writes an array of doubles

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <flagrace/lanes.hpp>
#include <string_view>
#include <vector>

namespace {

using namespace flagrace::lanes;

struct operation {
  char name[32];

  FLAGRACE_FN bool operator==(const char* other) const {
    int i = 0;
    while (name[i] != 0 && name[i] == other[i]) ++i;
    return name[i] == other[i];
  }
};

template <class Lanes>
FLAGRACE_FN Lanes ones(typename Lanes::mask m) {
  return select(m, Lanes(1), 0);
}

/// `a` by way of another type: converted, or selected or compressed by a mask of that type.
template <class Other, class Lanes>
FLAGRACE_FN bool through(const operation& what, Lanes a, Lanes& result) {
  typename Lanes::number kept[width];
  const typename Other::mask is_positive = a > 0;
  if (what == "convert") {
    result = Lanes(Other(a));
  } else if (what == "select") {
    result = select(is_positive, a, 7);
  } else if (what == "compress") {
    result = load(kept, compress_store(kept, a, is_positive));
  } else {
    return false;
  }
  return true;
}

template <class Lanes>
FLAGRACE_FN Lanes of_own_type(const operation& what, Lanes a, Lanes b) {
  if constexpr (Lanes::is_integer) {
    const int count = reduce_max(b);
    if (what == "%") return a %= b;
    if (what == "bit &") return a &= b;
    if (what == "bit |") return a |= b;
    if (what == "bit ^") return a ^= b;
    if (what == "~") return ~a;
    if (what == "<<") return a <<= count;
    if (what == ">>") return a >>= count;
    if (what == "<< each") return a <<= b;
    if (what == ">> each") return a >>= b;
    if (what == "shift_right_unsigned") return shift_right_unsigned(a, count);
    if (what == "bits of double") return as_ints(as_floats(a) * 2);
    typename Lanes::number kept[width];
    if (what == "compress_indices") return load(kept, compress_indices(kept, 100, a > 0));
  } else {
    if (what == "copysign") return copysign(a, b);
    if (what == "floor") return floor(a);
    if (what == "round") return round(a);
    if (what == "sqrt") return sqrt(a);
    if (what == "rsqrt") return rsqrt(a);
    if (what == "hypot") return hypot(a, b);
    if (what == "exp") return exp(a);
    if (what == "log") return log(a);
    if (what == "pow") return pow(a, b);
    if (what == "tanh") return tanh(a);
    if (what == "asin") return asin(a);
    if (what == "acos") return acos(a);
    if (what == "atan2") return atan2(a, b);
    if (what == "sin") return sincos(a).sin;
    if (what == "cos") return sincos(a).cos;
  }
  return -12345;
}

/// `b` holds indices or a count, and `c > 0` is the mask. `end` is where readable memory ends.
template <class Lanes, class T>
FLAGRACE_FN Lanes moved(const operation& what, Lanes a, Lanes b, Lanes c, T* end) {
  T memory[width] = {};
  const ints index(b);
  if (what == "scatter") {
    scatter(memory, index, a);
  } else if (what == "scatter masked") {
    scatter(memory, index, a, c > 0);
  } else if (what == "scatter_add") {
    scatter_add(memory, index, a);
  } else if (what == "scatter_add masked") {
    scatter_add(memory, index, a, c > 0);
  } else if (what == "gather" || what == "gather masked") {
    store(memory, a);
    return what == "gather" ? gather(memory, index) : gather(memory, index, c > 0);
  } else if (what == "tail") {
    const int count = reduce_max(index);
    T* start = end - (count < 0 ? 0 : count > width ? width : count);
    store(start, a, count);
    return load(start, count);
  } else if (what == "rows") {
    // Field k of each row is a + k. They are stored in reverse, and field 1 is read back.
    T records[width][8];
    T* rows[width];
    store(memory, a);
    for (int i = 0; i < width; ++i) rows[i] = records[width - 1 - i];
    for (int i = 0; i < 8 * width; ++i) rows[i / 8][i % 8] = memory[i / 8] + T(i % 8);
    Lanes fields[8];
    Lanes reversed[8];
    load_rows<8>(rows, fields);
    for (int k = 0; k < 8; ++k) reversed[k] = fields[7 - k];
    store_rows<8>(rows, reversed);
    for (int i = 0; i < width; ++i) memory[i] = rows[i][1];
  } else {
    return of_own_type(what, a, b);
  }
  return load(memory);
}

template <class Lanes, class T>
FLAGRACE_FN Lanes applied(const operation& what, Lanes a, Lanes b, Lanes c, T* end) {
  if (what == "+") return a += b;
  if (what == "-") return a -= b;
  if (what == "*") return a *= b;
  if (what == "/") return a /= b;
  if (what == "negate") return -a;
  if (what == "fma") return fma(a, b, c);
  if (what == "min") return min(a, b);
  if (what == "max") return max(a, b);
  if (what == "abs") return abs(a);
  if (what == "<") return ones<Lanes>(a < b);
  if (what == "<=") return ones<Lanes>(a <= b);
  if (what == ">") return ones<Lanes>(a > b);
  if (what == ">=") return ones<Lanes>(a >= b);
  if (what == "==") return ones<Lanes>(a == b);
  if (what == "!=") return ones<Lanes>(a != b);
  if (what == "&") return ones<Lanes>((a > 0) & (floats(b) > 0));
  if (what == "|") return ones<Lanes>((a > 0) | (b > 0));
  if (what == "!") return ones<Lanes>(!(a > 0));
  if (what == "bits") return T(bits(a > 0));
  if (what == "any") return T(any(a > 0));
  if (what == "all") return T(all(a > 0));
  if (what == "count") return T(count(a > 0));
  if (what == "reduce_sum") return reduce_sum(a);
  if (what == "reduce_max") return reduce_max(a);
  if (what == "reduce_min") return reduce_min(a);
  if (what == "first three") return ones<Lanes>(first_lanes<Lanes>(3));

  // The first letter may name the other type.
  operation rest{};
  for (int i = 2; what.name[1] == ':' && what.name[i] != 0; ++i) rest.name[i - 2] = what.name[i];
  Lanes result = 0;
  if (what.name[0] == 'f' && through<floats>(rest, a, result)) return result;
  if (what.name[0] == 'd' && through<doubles>(rest, a, result)) return result;
  if (what.name[0] == 'i' && through<ints>(rest, a, result)) return result;
  return moved(what, a, b, c, end);
}

template <class T>
FLAGRACE_FN void apply_at(const operation& what, T* a, std::size_t size, T* end) {
  store(a, applied(what, load(a), load(a + size), load(a + 2 * size), end));
}

#ifdef __CUDACC__
template <class T>
__global__ void apply_on_gpu(operation what, T* numbers, std::size_t size) {
  T room[1];
  if (what == "scatter_add together") return scatter_add(numbers, ints(0), T{1});
  apply_at(what, numbers + blockIdx.x, size, room + 1);
}

template <class T>
void apply(const operation& what, T* numbers, std::size_t size) {
  T* there = nullptr;
  cudaMalloc(&there, 3 * size * sizeof(T));
  cudaMemcpy(there, numbers, 3 * size * sizeof(T), cudaMemcpyHostToDevice);
  apply_on_gpu<<<static_cast<unsigned>(size), 1>>>(what, there, size);
  if (cudaMemcpy(numbers, there, size * sizeof(T), cudaMemcpyDeviceToHost) != cudaSuccess) _exit(1);
}
#else
template <class T>
void apply(const operation& what, T* numbers, std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  T* end = static_cast<T*>(pages) + page / sizeof(T);
  if (mprotect(end, page, PROT_NONE) != 0) _exit(1);
  for (std::size_t i = 0; i < size; i += width) apply_at(what, numbers + i, size, end);
}
#endif

template <class T>
void answer(const operation& what, std::FILE* file) {
  // The first is left out, to put the rest off alignment.
  std::vector<T> numbers(1);
  for (double number = 0; std::fread(&number, sizeof number, 1, file) == 1;) {
    numbers.push_back(static_cast<T>(number));
  }
  const std::size_t size = numbers.size() / 3;
  apply(what, numbers.data() + 1, size);
  for (std::size_t i = 1; i <= size; ++i) {
    const double number = numbers[i];
    std::fwrite(&number, sizeof number, 1, stdout);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 4) {
    std::printf("%s %d %d\n", backend_name, width, has_fma ? 1 : 0);
    return 0;
  }
  const std::string_view type = arguments[1];
  operation what{};
  std::string_view(arguments[2]).copy(what.name, sizeof what.name - 1);
  std::FILE* file = std::fopen(arguments[3], "rb");
  if (type == "float") answer<float>(what, file);
  if (type == "double") answer<double>(what, file);
  if (type == "int") answer<std::int32_t>(what, file);
  return std::fclose(file);
}
