// fmt's compiled part, as a private copy. A call into the shared libfmt would go to any function of
// the same name that the program has, and fmt's header-only mode would compile this in every file.

#include <fmt/format-inl.h>

#include <locale>

FMT_BEGIN_NAMESPACE
namespace detail {

template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
#if FMT_VERSION < 120000
template locale_ref::locale_ref(const std::locale&);
#endif
#if FMT_VERSION >= 100000 && FMT_VERSION < 110100
template void vformat_to(buffer<char>&, string_view, vformat_args<char>::type, locale_ref);
#endif

}  // namespace detail

// It changed its namespace in fmt 12.
using namespace detail;
template std::locale locale_ref::get<std::locale>() const;

FMT_END_NAMESPACE
