// A '.' or a ',' in a number is a decimal mark, or separates thousands. The whole table decides.

#include <boost/algorithm/string/erase.hpp>

#include "models/table/cells.hpp"

namespace prodstream::detail::table {

double CellReader::convert(std::size_t slot, std::int64_t line, std::string_view text) {
  const auto refuse = [&](const std::string& reason) {
    fail("{} {}", describe(slot, line, text), reason);
  };
  const std::string_view group = group_mark(text);
  const bool ungroup = source_.decimal != 0 && !group.empty() && group[0] != source_.decimal;
  const auto number = read_number(ungroup ? boost::erase_all_copy(std::string(text), group) : text);
  if (!number && !group.empty())
    refuse(source_.advice("has thousands separators. Say --decimal point or --decimal comma."));
  if (!number && is_gap(text))
    refuse(source_.advice("is a gap. Fill it in, or say --drop-gaps to leave such rows out."));
  if (!number) fail("{} is not a number.", describe(slot, line, text));
  if (number->exponent == Number::unlettered && layout_.columns[used_[slot]].lacks_exponents &&
      trim(text).size() < 10) {
    refuse("could be a range, or a number whose exponent lacks its E. If so, add the E.");
  }
  if (!in_range(number->value, text)) refuse("is outside the range of a double.");
  if (source_.exact_integers && is_rounded_integer(number->value, text))
    refuse("is an integer that no double holds. Split it in two, or add .0 if it may be rounded.");
  if (number->mark != 0 && number->mark != mark_) {
    if (source_.decimal != 0 ||
        std::ranges::any_of(slots_, [](auto& s) { return !s.marked.empty(); })) {
      refuse(source_.advice(
          "has a '{}' where others have a '{}'. Use one decimal mark. If the other separates "
          "thousands, say --decimal point or --decimal comma.",
          number->mark, mark_));
    }
    mark_ = number->mark;
  }
  if (!slots_[slot].proven) note_mark(slot, line, trim(text));
  return number->value;
}

void CellReader::check_marks() const {
  const bool proven = layout_.proven_mark == mark_ || std::ranges::any_of(slots_, &Slot::proven);
  for (const Slot& slot : slots_) {
    if (slot.proven || slot.marked.empty()) continue;
    if (slot.whole ? proven && !slot.padded : proven || mark_ == expected_mark_) continue;
    fail("{}",
         source_.advice(
             "{} is ambiguous: its '{}' could be a decimal mark or a thousands separator. Name the "
             "decimal mark with --decimal point or --decimal comma.",
             slot.marked, mark_));
  }
}

}  // namespace prodstream::detail::table
