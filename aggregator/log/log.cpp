#include "aggregator/log/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <chrono>
#include <mutex>

#include "aggregator/log/terminal.hpp"
#include "common/clock.hpp"
#include "common/stream_info_json.hpp"

namespace prodstream::detail::log {
namespace {

std::atomic<bool> as_json = false;
std::atomic<bool> is_quiet = false;
std::mutex drawing;  ///< Keeps a new bar from coming between the old one's erasure and an entry.
bool bar_shown = false;

spdlog::logger& logger() {
  // In no registry, which a program that hosts the aggregator may be using itself.
  static auto* const instance =
      new spdlog::logger("prodstream", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return *instance;
}

bool shows(spdlog::level::level_enum level) {
  return logger().should_log(level) && (!is_quiet || level >= spdlog::level::warn);
}

std::string one_line(std::string_view text) { return printable(valid_utf8(text)); }

void erase_bar() {
  fmt::print(stderr, "\r\x1b[K\x1b[A\n");
  // The launcher forwards standard output apart, so the summary could overtake this.
  sleep_for(0.05);
}

void write(spdlog::level::level_enum level, std::string_view event, std::string_view message,
           const Fields& fields) {
  if (!shows(level)) return;
  if (!as_json) {
    const std::scoped_lock lock(drawing);
    if (std::exchange(bar_shown, false)) erase_bar();
    return logger().log(level, "{}", one_line(message));
  }
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  nlohmann::json entry{{"time", time.count()},
                       {"level", spdlog::level::to_string_view(level).data()},
                       {"event", event},
                       {"message", message}};
  for (const auto& [name, value] : fields) {
    entry[name] = std::visit([](const auto& held) { return nlohmann::json(held); }, value);
  }
  logger().log(level, "{}", json_text(entry));
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  return nlohmann::json::parse(json_text(text)).get<std::string>();
}

void start(bool json) {
  as_json = json;
  logger().set_pattern(json ? "%v" : "%Y-%m-%d %H:%M:%S prodstream %l: %v");
  const char* name = std::getenv("SPDLOG_LEVEL");
  if (name == nullptr) return;
  const spdlog::level::level_enum level = spdlog::level::from_str(name);
  if (level != spdlog::level::off || std::string_view(name) == "off") logger().set_level(level);
}

void set_quiet(bool quiet) { is_quiet = quiet; }

bool quiet() { return is_quiet; }

bool debugging() { return shows(spdlog::level::debug); }

void debug(std::string_view event, std::string_view message, const Fields& fields) {
  write(spdlog::level::debug, event, message, fields);
}
void info(std::string_view event, std::string_view message, const Fields& fields) {
  write(spdlog::level::info, event, message, fields);
}
void warning(std::string_view event, std::string_view message, const Fields& fields) {
  write(spdlog::level::warn, event, message, fields);
}
void error(std::string_view event, std::string_view message, const Fields& fields) {
  write(spdlog::level::err, event, message, fields);
}

bool has_bar() {
  static const bool terminal = stderr_reaches_terminal();
  return terminal && !as_json && shows(spdlog::level::info);
}

void draw_bar(double fraction, std::string_view text) {
  constexpr std::size_t cells = 20;
  const std::string filled(static_cast<std::size_t>(fraction * cells), '#');
  const std::scoped_lock lock(drawing);
  // Line wrapping is off meanwhile, so that a narrow terminal cuts the line short. The bar ends by
  // going up a line and down again, since Open MPI 5 passes on only whole lines.
  fmt::print(stderr, "\r\x1b[K\x1b[?7l[{:.<{}}] {} \x1b[?7h\r\x1b[A\n", filled, cells,
             one_line(text));
  bar_shown = true;
}

}  // namespace prodstream::detail::log
