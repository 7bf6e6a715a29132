#pragma once

// The log on standard error. Each entry is an event with a sentence for people and fields for
// programs; docs/monitoring.md lists them. Any thread may log.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace prodstream::detail::log {

using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<int>>;
using Fields = std::vector<std::pair<std::string, Value>>;

/// `text` with U+FFFD for the bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);

/// Call it before other threads log. SPDLOG_LEVEL in the environment sets the level.
void start(bool json);

/// A quiet log has only warnings and errors, whatever SPDLOG_LEVEL allows.
void set_quiet(bool quiet);
[[nodiscard]] bool quiet();
[[nodiscard]] bool debugging();
void debug(std::string_view event, std::string_view message, const Fields& fields = {});
void info(std::string_view event, std::string_view message, const Fields& fields = {});
void warning(std::string_view event, std::string_view message, const Fields& fields = {});
void error(std::string_view event, std::string_view message, const Fields& fields = {});

/// Whether the log is text on a terminal, where a bar stands in for the progress lines.
[[nodiscard]] bool has_bar();
/// Redraws the bar; the next entry clears it.
void draw_bar(double fraction, std::string_view text);

}  // namespace prodstream::detail::log
