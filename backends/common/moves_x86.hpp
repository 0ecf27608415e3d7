#pragma once

// Part of moves.hpp: what SSE, AVX and AVX-512 do better than the portable loops.

#include <immintrin.h>

#include <cstdint>

#include "moves.hpp"

namespace flagrace::lanes::detail {

/// For every mask of `Width` lanes, the numbers of its set lanes. Each takes `Spread` bytes,
/// which count up, so that a spread of 4 gives the control of a byte shuffle.
template <int Width, int Spread>
struct compress_table {
  alignas(16) std::uint8_t order[1 << Width][Width * Spread] = {};

  constexpr compress_table() {
    for (int bits = 0; bits < 1 << Width; ++bits) {
      int used = 0;
      for (int byte = 0; byte < Width * Spread; ++byte) {
        if ((bits >> (byte / Spread)) & 1) order[bits][used++] = static_cast<std::uint8_t>(byte);
      }
    }
  }
};

template <int Width, int Spread>
inline constexpr compress_table<Width, Spread> compress_orders;

template <>
struct moves<4> : portable_moves<4> {
  static FLAGRACE_INLINE void load_first(float* image, const float* from, int count) {
    _mm_storeu_ps(image, _mm_setr_ps(count > 0 ? from[0] : 0, count > 1 ? from[1] : 0,
                                     count > 2 ? from[2] : 0, count > 3 ? from[3] : 0));
  }

  static FLAGRACE_INLINE void gather(float* image, const float* base, const std::int32_t* index) {
    _mm_storeu_ps(image,
                  _mm_setr_ps(base[index[0]], base[index[1]], base[index[2]], base[index[3]]));
  }

#ifdef __SSSE3__
  template <class T>
  static FLAGRACE_INLINE void compress(T* to, const T* image, std::uint32_t bits) {
    const auto* order = reinterpret_cast<const __m128i*>(compress_orders<4, 4>.order[bits]);
    const __m128i values = _mm_loadu_si128(reinterpret_cast<const __m128i*>(image));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_shuffle_epi8(values, *order));
  }
#endif

  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first,
                                               std::uint32_t bits) {
    // The low byte of each word of the byte shuffle is four times the lane's number.
    const auto* order = reinterpret_cast<const __m128i*>(compress_orders<4, 4>.order[bits]);
    const __m128i lane = _mm_srli_epi32(_mm_slli_epi32(*order, 24), 26);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_add_epi32(lane, _mm_set1_epi32(first)));
  }

  static FLAGRACE_INLINE void load_four(float (&images)[4][4], const float* const* row,
                                        int column) {
    __m128 r[4];
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) r[i] = _mm_loadu_ps(row[i] + column);
    _MM_TRANSPOSE4_PS(r[0], r[1], r[2], r[3]);
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) _mm_storeu_ps(images[i], r[i]);
  }

  static FLAGRACE_INLINE void store_four(float* const* row, int column,
                                         const float (&images)[4][4]) {
    __m128 r[4];
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) r[i] = _mm_loadu_ps(images[i]);
    _MM_TRANSPOSE4_PS(r[0], r[1], r[2], r[3]);
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) _mm_storeu_ps(row[i] + column, r[i]);
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const float* image) {
    return static_cast<std::uint32_t>(_mm_movemask_ps(_mm_loadu_ps(image)));
  }

#ifdef __FMA__
  static FLAGRACE_INLINE void fma(float* a, const float* b, const float* c) {
    _mm_storeu_ps(a, _mm_fmadd_ps(_mm_loadu_ps(a), _mm_loadu_ps(b), _mm_loadu_ps(c)));
  }
#endif

  static FLAGRACE_INLINE void raise_to(float* image, float least) {
    _mm_storeu_ps(image, _mm_max_ps(_mm_loadu_ps(image), _mm_set1_ps(least)));
  }

  static FLAGRACE_INLINE float sum(__m128 x) {
    x = _mm_add_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_add_ss(x, _mm_shuffle_ps(x, x, 1)));
  }
  static FLAGRACE_INLINE float sum(const float* image) { return sum(_mm_loadu_ps(image)); }

  static FLAGRACE_INLINE float max(__m128 x) {
    x = _mm_max_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_max_ss(x, _mm_shuffle_ps(x, x, 1)));
  }
  static FLAGRACE_INLINE float max(const float* image) { return max(_mm_loadu_ps(image)); }
};

#ifdef __AVX__
template <>
struct moves<8> : portable_moves<8> {
  static FLAGRACE_INLINE __m256i first_lanes(int count) {
    return _mm256_castps_si256(_mm256_cmp_ps(_mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7),
                                             _mm256_set1_ps(static_cast<float>(count)),
                                             _CMP_LT_OQ));
  }

  static FLAGRACE_INLINE void load_first(float* image, const float* from, int count) {
    _mm256_storeu_ps(image, _mm256_maskload_ps(from, first_lanes(count)));
  }

  /// In pieces, since AMD's masked store takes dozens of cycles.
  static FLAGRACE_INLINE void store_first(float* to, const float* image, int count) {
    const __m256 all = _mm256_loadu_ps(image);
    if (count >= 8) return _mm256_storeu_ps(to, all);
    if (count <= 0) return;
    __m128 rest = _mm256_castps256_ps128(all);
    if (count & 4) {
      _mm_storeu_ps(to, rest);
      rest = _mm256_extractf128_ps(all, 1);
      to += 4;
    }
    if (count & 2) {
      _mm_storeu_si64(to, _mm_castps_si128(rest));
      rest = _mm_movehl_ps(rest, rest);
      to += 2;
    }
    if (count & 1) _mm_store_ss(to, rest);
  }

  /// Plain loads match the gather instruction on Intel and beat it on AMD.
  static FLAGRACE_INLINE void gather(float* image, const float* base, const std::int32_t* index) {
    _mm256_storeu_ps(
        image, _mm256_setr_ps(base[index[0]], base[index[1]], base[index[2]], base[index[3]],
                              base[index[4]], base[index[5]], base[index[6]], base[index[7]]));
  }

#ifdef __AVX2__
  static FLAGRACE_INLINE __m256i set_lanes(std::uint32_t bits) {
    return _mm256_cvtepu8_epi32(_mm_loadu_si64(compress_orders<8, 1>.order[bits]));
  }

  template <class T>
  static FLAGRACE_INLINE void compress(T* to, const T* image, std::uint32_t bits) {
    const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(image));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_permutevar8x32_epi32(values, set_lanes(bits)));
  }

  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first,
                                               std::uint32_t bits) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_add_epi32(set_lanes(bits), _mm256_set1_epi32(first)));
  }
#endif

  /// Transposes each 128-bit half on its own.
  static FLAGRACE_INLINE void transpose(__m256 (&r)[4]) {
    const __m256 a = _mm256_unpacklo_ps(r[0], r[1]);
    const __m256 b = _mm256_unpacklo_ps(r[2], r[3]);
    const __m256 c = _mm256_unpackhi_ps(r[0], r[1]);
    const __m256 d = _mm256_unpackhi_ps(r[2], r[3]);
    r[0] = _mm256_shuffle_ps(a, b, 0x44);
    r[1] = _mm256_shuffle_ps(a, b, 0xEE);
    r[2] = _mm256_shuffle_ps(c, d, 0x44);
    r[3] = _mm256_shuffle_ps(c, d, 0xEE);
  }

  static FLAGRACE_INLINE void load_four(float (&images)[4][8], const float* const* row,
                                        int column) {
    __m256 r[4];
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) r[i] = _mm256_loadu2_m128(row[i + 4] + column, row[i] + column);
    transpose(r);
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) _mm256_storeu_ps(images[i], r[i]);
  }

  static FLAGRACE_INLINE void store_four(float* const* row, int column,
                                         const float (&images)[4][8]) {
    __m256 r[4];
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) r[i] = _mm256_loadu_ps(images[i]);
    transpose(r);
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) _mm256_storeu2_m128(row[i + 4] + column, row[i] + column, r[i]);
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const float* image) {
    return static_cast<std::uint32_t>(_mm256_movemask_ps(_mm256_loadu_ps(image)));
  }

#ifdef __FMA__
  static FLAGRACE_INLINE void fma(float* a, const float* b, const float* c) {
    _mm256_storeu_ps(a,
                     _mm256_fmadd_ps(_mm256_loadu_ps(a), _mm256_loadu_ps(b), _mm256_loadu_ps(c)));
  }
#endif

  static FLAGRACE_INLINE void raise_to(float* image, float least) {
    _mm256_storeu_ps(image, _mm256_max_ps(_mm256_loadu_ps(image), _mm256_set1_ps(least)));
  }

  static FLAGRACE_INLINE float sum(const float* image) {
    const __m256 x = _mm256_loadu_ps(image);
    return moves<4>::sum(_mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)));
  }

  static FLAGRACE_INLINE float max(const float* image) {
    const __m256 x = _mm256_loadu_ps(image);
    return moves<4>::max(_mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)));
  }
};
#endif

#ifdef __AVX512F__
template <>
struct moves<16> : portable_moves<16> {
  static FLAGRACE_INLINE __mmask16 first_lanes(int count) {
    return static_cast<__mmask16>(count >= 16 ? 0xFFFF : count <= 0 ? 0 : (1 << count) - 1);
  }

  static FLAGRACE_INLINE void load_first(float* image, const float* from, int count) {
    _mm512_storeu_ps(image, _mm512_maskz_loadu_ps(first_lanes(count), from));
  }

  static FLAGRACE_INLINE void store_first(float* to, const float* image, int count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), _mm512_loadu_ps(image));
  }

  static FLAGRACE_INLINE void gather(float* image, const float* base, const std::int32_t* index) {
    _mm512_storeu_ps(image, _mm512_i32gather_ps(_mm512_loadu_si512(index), base, 4));
  }

  /// Through a register, since compressing straight to memory is very slow on Zen 4.
  template <class T>
  static FLAGRACE_INLINE void compress(T* to, const T* image, std::uint32_t bits) {
    _mm512_storeu_si512(
        to, _mm512_maskz_compress_epi32(static_cast<__mmask16>(bits), _mm512_loadu_si512(image)));
  }

  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first,
                                               std::uint32_t bits) {
    const __m512i lane = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i index = _mm512_add_epi32(lane, _mm512_set1_epi32(first));
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(static_cast<__mmask16>(bits), index));
  }

  /// Transposes each 128-bit quarter on its own.
  static FLAGRACE_INLINE void transpose(__m512 (&r)[4]) {
    const __m512 a = _mm512_shuffle_ps(r[0], r[1], 0x44);
    const __m512 b = _mm512_shuffle_ps(r[2], r[3], 0x44);
    const __m512 c = _mm512_shuffle_ps(r[0], r[1], 0xEE);
    const __m512 d = _mm512_shuffle_ps(r[2], r[3], 0xEE);
    r[0] = _mm512_shuffle_ps(a, b, 0x88);
    r[1] = _mm512_shuffle_ps(a, b, 0xDD);
    r[2] = _mm512_shuffle_ps(c, d, 0x88);
    r[3] = _mm512_shuffle_ps(c, d, 0xDD);
  }

  static FLAGRACE_INLINE void load_four(float (&images)[4][16], const float* const* row,
                                        int column) {
    __m512 r[4];
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) {
      r[i] = _mm512_castps128_ps512(_mm_loadu_ps(row[i] + column));
      r[i] = _mm512_insertf32x4(r[i], _mm_loadu_ps(row[i + 4] + column), 1);
      r[i] = _mm512_insertf32x4(r[i], _mm_loadu_ps(row[i + 8] + column), 2);
      r[i] = _mm512_insertf32x4(r[i], _mm_loadu_ps(row[i + 12] + column), 3);
    }
    transpose(r);
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) _mm512_storeu_ps(images[i], r[i]);
  }

  static FLAGRACE_INLINE void store_four(float* const* row, int column,
                                         const float (&images)[4][16]) {
    __m512 r[4];
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) r[i] = _mm512_loadu_ps(images[i]);
    transpose(r);
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i) {
      _mm_storeu_ps(row[i] + column, _mm512_castps512_ps128(r[i]));
      _mm_storeu_ps(row[i + 4] + column, _mm512_extractf32x4_ps(r[i], 1));
      _mm_storeu_ps(row[i + 8] + column, _mm512_extractf32x4_ps(r[i], 2));
      _mm_storeu_ps(row[i + 12] + column, _mm512_extractf32x4_ps(r[i], 3));
    }
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const float* image) {
    return _mm512_cmplt_epi32_mask(_mm512_loadu_si512(image), _mm512_setzero_si512());
  }

  static FLAGRACE_INLINE void fma(float* a, const float* b, const float* c) {
    _mm512_storeu_ps(a,
                     _mm512_fmadd_ps(_mm512_loadu_ps(a), _mm512_loadu_ps(b), _mm512_loadu_ps(c)));
  }

  static FLAGRACE_INLINE void raise_to(float* image, float least) {
    _mm512_storeu_ps(image, _mm512_max_ps(_mm512_loadu_ps(image), _mm512_set1_ps(least)));
  }

  static FLAGRACE_INLINE float sum(const float* image) {
    return _mm512_reduce_add_ps(_mm512_loadu_ps(image));
  }

  static FLAGRACE_INLINE float max(const float* image) {
    return _mm512_reduce_max_ps(_mm512_loadu_ps(image));
  }
};
#endif

/// Integers move as floats do.
template <int Width>
struct moves<Width, std::int32_t> : portable_moves<Width, std::int32_t> {
  static FLAGRACE_INLINE void compress(std::int32_t* to, const std::int32_t* image,
                                       std::uint32_t bits) {
    moves<Width>::compress(to, image, bits);
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const std::int32_t* image) {
    if constexpr (Width == 1) return image[0] < 0;
    float same[Width];
    __builtin_memcpy(same, image, sizeof same);
    return moves<Width>::sign_bits(same);
  }
};

template <>
struct moves<2, double> : portable_moves<2, double> {
  static FLAGRACE_INLINE std::uint32_t sign_bits(const double* image) {
    return static_cast<std::uint32_t>(_mm_movemask_pd(_mm_loadu_pd(image)));
  }

#ifdef __FMA__
  static FLAGRACE_INLINE void fma(double* a, const double* b, const double* c) {
    _mm_storeu_pd(a, _mm_fmadd_pd(_mm_loadu_pd(a), _mm_loadu_pd(b), _mm_loadu_pd(c)));
  }
#endif
};

#ifdef __AVX__
template <>
struct moves<4, double> : portable_moves<4, double> {
#ifdef __AVX2__
  /// Each double is two lanes of 32 bits, so each bit of the mask is doubled.
  static FLAGRACE_INLINE void compress(double* to, const double* image, std::uint32_t bits) {
    static constexpr std::uint8_t doubled[16] = {0x00, 0x03, 0x0C, 0x0F, 0x30, 0x33, 0x3C, 0x3F,
                                                 0xC0, 0xC3, 0xCC, 0xCF, 0xF0, 0xF3, 0xFC, 0xFF};
    moves<8>::compress(to, image, doubled[bits]);
  }
#endif

  static FLAGRACE_INLINE std::uint32_t sign_bits(const double* image) {
    return static_cast<std::uint32_t>(_mm256_movemask_pd(_mm256_loadu_pd(image)));
  }

#ifdef __FMA__
  static FLAGRACE_INLINE void fma(double* a, const double* b, const double* c) {
    _mm256_storeu_pd(a,
                     _mm256_fmadd_pd(_mm256_loadu_pd(a), _mm256_loadu_pd(b), _mm256_loadu_pd(c)));
  }
#endif
};
#endif

#ifdef __AVX512F__
template <>
struct moves<8, double> : portable_moves<8, double> {
  static FLAGRACE_INLINE void compress(double* to, const double* image, std::uint32_t bits) {
    _mm512_storeu_pd(to,
                     _mm512_maskz_compress_pd(static_cast<__mmask8>(bits), _mm512_loadu_pd(image)));
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const double* image) {
    return _mm512_cmplt_epi64_mask(_mm512_loadu_si512(image), _mm512_setzero_si512());
  }

  static FLAGRACE_INLINE void fma(double* a, const double* b, const double* c) {
    _mm512_storeu_pd(a,
                     _mm512_fmadd_pd(_mm512_loadu_pd(a), _mm512_loadu_pd(b), _mm512_loadu_pd(c)));
  }
};
#endif

}  // namespace flagrace::lanes::detail
