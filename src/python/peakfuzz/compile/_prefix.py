"""Internal: what Inductor's scalar kernels need of their header. PyTorch's own is slow to parse."""

PREFIX = r"""
typedef signed char int8_t; typedef unsigned char uint8_t; typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t; typedef long int64_t; typedef unsigned long uint64_t, size_t;
#define C10_LIKELY(x) (x)
#define C10_UNLIKELY(x) (x)
#define C10_RESTRICT __restrict__
#define TORCH_CHECK(condition, ...) do { if (!(condition)) __builtin_trap(); } while (0)
#define AOTI_TORCH_CHECK TORCH_CHECK

namespace at {
// Both cut where PyTorch rounds. That is the same for an exact value, and within the tolerance of any other.
struct Half {
  uint16_t bits;
  Half() = default;
  Half(float from) {
    uint32_t scaled = __builtin_bit_cast(uint32_t, from * 0x1p-112f);
    bits = (scaled >> 16 & 0x8000) | (__builtin_isinf(from) ? 0x7C00 : scaled >> 13 & 0x7FFF);
  }
  operator float() const {
    return __builtin_bit_cast(float, (bits & 0x8000u) << 16 | (bits & 0x7FFFu) << 13) * 0x1p112f;
  }
};
struct BFloat16 {
  uint16_t bits;
  BFloat16() = default;
  BFloat16(float from) : bits(__builtin_bit_cast(uint32_t, from) >> 16) {}
  operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }
};
}
template <class T, class U> T& operator+=(T& a, U b) { return a = float(a) + float(b); }
typedef at::Half half; typedef at::BFloat16 bfloat16;

namespace c10 {
using at::Half; using at::BFloat16;
template <class To, class From> To convert(From from) { return static_cast<To>(from); }
template <class To, class From> To bit_cast(From from) { return __builtin_bit_cast(To, from); }
template <class T> T div_floor_integer(T a, T b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
template <class T> T load(const T* from) { return *from; }
}

namespace std {
template <class T> struct atomic { T value; };
template <class T> struct numeric_limits {
  static T infinity() { return __builtin_inff(); }
  static T max() { return T(-1) > 0 ? T(-1) : T(~0UL >> (65 - 8 * sizeof(T))); }
  static T min() { return T(-1) > 0 ? 0 : -max() - 1; }
};
template <class T> struct unsigned_of { typedef uint64_t type; };
template <> struct unsigned_of<int32_t> { typedef uint32_t type; };
template <> struct unsigned_of<uint8_t> { typedef uint8_t type; };
template <class T> using make_unsigned_t = typename unsigned_of<T>::type;
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T abs(T a) { return a < 0 ? -a : a; }
template <class T> T floor(T a) { return T(long(a) - (a < T(long(a)))); }
template <class T> bool isnan(T a) { return a != a; }
#define FROM_LIBM(name) template <class T, class... U> T name(T a, U... more) { return __builtin_##name(a, more...); }
FROM_LIBM(exp) FROM_LIBM(expm1) FROM_LIBM(log) FROM_LIBM(log1p) FROM_LIBM(sqrt) FROM_LIBM(pow) FROM_LIBM(erf)
FROM_LIBM(sin) FROM_LIBM(cos) FROM_LIBM(tanh)
// For a kernel's local buffers, which are few and small. They take turns in one pool, so nothing is freed.
static char pool[1 << 24];
static size_t pool_used;
template <class T> struct unique_ptr;
template <class T> struct unique_ptr<T[]> {
  T* items;
  explicit unique_ptr(size_t count) {
    size_t bytes = (count * sizeof(T) + 63) / 64 * 64;
    if (pool_used + bytes > sizeof(pool)) pool_used = 0;
    items = reinterpret_cast<T*>(pool + (pool_used += bytes) - bytes);
  }
  T* get() { return items; }
};
template <class T> unique_ptr<T> make_unique(size_t count) { return unique_ptr<T>(count); }
}

static std::atomic<int>* inductor_cpu_integer_div_error_flag;
inline void inductor_cpu_throw_if_integer_div_error(std::atomic<int>&) {}
template <class T> T max_propagate_nan(T a, T b) { return a != a || a > b ? a : b; }
template <class T> T min_propagate_nan(T a, T b) { return a != a || a < b ? a : b; }
template <class T> void atomic_add(T* to, T value) { *to = *to + value; }
template <class T> struct IndexValue { int64_t index; T value; };
template <class T> IndexValue<T> argmax_combine(IndexValue<T> best, T value, int64_t index) {
  return value > best.value ? IndexValue<T>{index, value} : best;
}
template <class T, uint64_t kChunk> struct CascadeSumHelper { T sum = 0; CascadeSumHelper(uint64_t) {} };
template <class T, class Helper> T cascade_sum_combine(T value, Helper* helper) { return helper->sum += value; }
template <class Helper> auto cascade_sum_final(Helper* helper) { return helper->sum; }
template <class T> T mod(T a, T b) { return a % b; }
"""
