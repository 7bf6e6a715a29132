#pragma once

// The tables of exp and log. Sixteen doubles are one instruction's look-up in AVX-512, and fill a
// GPU's banks of shared memory without a conflict.

#include <bit>
#include <cstdint>

namespace prodstream::detail::formula {

enum Table : std::uint8_t {
  coarse_roots,
  fine_roots,
  log_inverses,
  log_heads,
  log_tails,
  table_count
};

/// An exponential is a power of 2^(1/256) times a short series.
constexpr int root_bits = 8;
constexpr unsigned root_count = 1 << root_bits;

struct Tables {
  alignas(64) double values[table_count][16];
  /// Root j is fma(coarse, fine, coarse), for coarse root j / 16 and fine root j % 16. Lowered, it
  /// lacks j in its top bits. So adding any count of 256ths there restores it, in its binade.
  double lowered_roots[root_count];
};

/// The logarithm's intervals are sixteenths of a binade from these bits on. The tenth holds 1.
constexpr std::uint64_t log_origin = 0x3fe6'8000'0000'0000;

inline constexpr Tables written_tables{
    {
        // 2^(j/16).
        {1, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0, 0x1.2387a6e756238p+0, 0x1.306fe0a31b715p+0,
         0x1.3dea64c123422p+0, 0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0, 0x1.6a09e667f3bcdp+0,
         0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f090p+0, 0x1.ae89f995ad3adp+0,
         0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0, 0x1.ea4afa2a490dap+0},
        // 2^(j/256) - 1.
        {0, 0x1.635f4b5797dacp-9, 0x1.63da9fb33356ep-8, 0x1.0b40a1d81406dp-7, 0x1.64d1f3bc03077p-7,
         0x1.bea1708dde605p-7, 0x1.0c57a1b9fe12fp-6, 0x1.397dcbd952c4ap-6, 0x1.66c34c5615d0fp-6,
         0x1.942838f07e22ap-6, 0x1.c1aca777db772p-6, 0x1.ef50adcaa0d8ap-6, 0x1.0e8a30eb37901p-5,
         0x1.257beccc0fbf5p-5, 0x1.3c7d958de7069p-5, 0x1.538f363e72325p-5},
        // Near 1 / x on each interval, and so short that x * inverse - 1 is a double.
        {1.375, 1.34375, 1.28125, 1.21875, 1.1875, 1.15625, 1.09375, 1.0625, 1.03125, 1, 0.9375,
         0.890625, 0.84375, 0.796875, 0.765625, 0.71875},
        // -log(inverse), to a multiple of 2^-42, and then the rest of it.
        {-0x1.4618bc21c6p-2, -0x1.2e8e2bae12p-2, -0x1.fb9186d5e4p-3, -0x1.9525a9cf46p-3,
         -0x1.5ff3070a7ap-3, -0x1.29552f8200p-3, -0x1.6f0d28ae58p-4, -0x1.f0a30c0118p-5,
         -0x1.f829b0e780p-6, 0, 0x1.08598b59e4p-4, 0x1.da72763844p-4, 0x1.5bf406b544p-3,
         0x1.d1037f2656p-3, 0x1.1178e8227ep-2, 0x1.522ae0738ap-2},
        {0x1.3d82f484c84ccp-46, 0x1.67b1e99b72bd8p-45, 0x1.d572aab993c87p-47, 0x1.297137d9f158fp-44,
         0x1.8586f183bebf2p-44, 0x1.5b967f4471dfcp-44, 0x1.4b4641b664613p-44, 0x1.d599e83368e91p-45,
         -0x1.980267c7e09e4p-45, 0, -0x1.7e5dd7009902cp-46, 0x1.a89401fa71733p-46,
         -0x1.27023eb68981cp-46, -0x1.84a7e75b6f6e4p-47, 0x1.1ef78ce2d07f2p-44,
         0x1.ebe708164c759p-45},
    },
    {}};

inline constexpr Tables tables = [] {
  __extension__ using Wide = unsigned __int128;  // std::fma is not constexpr.
  Tables all = written_tables;
  for (std::uint64_t j = 0; j < root_count; ++j) {
    const double coarse = all.values[coarse_roots][j / 16];
    const Wide product = Wide{static_cast<std::uint64_t>(coarse * 0x1p52)} *
                         static_cast<std::uint64_t>(all.values[fine_roots][j % 16] * 0x1p62);
    const auto last_places = static_cast<std::uint64_t>(((product >> 61) + 1) / 2);
    all.lowered_roots[j] = std::bit_cast<double>(std::bit_cast<std::uint64_t>(coarse) +
                                                 last_places - (j << (52 - root_bits)));
  }
  return all;
}();

}  // namespace prodstream::detail::formula
