#include "common/aggregator_options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "common/fail.hpp"
#include "common/limits.hpp"
#include "common/text.hpp"

namespace prodstream::detail {

DeviceChoice parse_device(std::string_view text) {
  if (text.empty() || text == "auto") return {DeviceChoice::Kind::automatic};
  if (text == "cpu") return {DeviceChoice::Kind::cpu};
  DeviceChoice choice{DeviceChoice::Kind::gpu};
  if (text == "gpu") return choice;
  if (text.starts_with("gpu:")) {
    const auto [end, error] = std::from_chars(text.begin() + 4, text.end(), choice.index);
    if (error == std::errc{} && end == text.end() && choice.index >= 0) return choice;
  }
  fail("--device is auto, cpu, gpu or gpu:N, not '{}'", text);
}

AggregatorOptions AggregatorOptions::over(const AggregatorOptions& weaker) const {
  AggregatorOptions merged = *this;
  const auto fill = [&]<class T>(T AggregatorOptions::* member) {
    if (merged.*member == T{}) merged.*member = weaker.*member;
  };
  if (output.empty() && !no_output) {
    merged.output = weaker.output;
    merged.no_output = weaker.no_output;
  }
  if (!resume && !overwrite && !no_output) {
    merged.resume = weaker.resume;
    // --overwrite applies only to the file that it was given with.
    merged.overwrite =
        weaker.overwrite && (weaker.output.empty() || weaker.output == merged.output);
  }
  fill(&AggregatorOptions::device);
  fill(&AggregatorOptions::memory);
  fill(&AggregatorOptions::block_states);
  fill(&AggregatorOptions::log_interval);
  fill(&AggregatorOptions::log_format);
  fill(&AggregatorOptions::metrics);
  fill(&AggregatorOptions::quiet);
  fill(&AggregatorOptions::patience);
  fill(&AggregatorOptions::own_job);
  return merged;
}

AggregatorOptions AggregatorOptions::with_defaults() const {
  if (resume && output.empty()) fail("--resume needs -o FILE, the result to go on with");
  return over({.device = "auto",
               .memory = 256 << 20,
               .log_interval = 5,
               .log_format = "text",
               .patience = patience_or_default()});
}

void add_aggregator_options(CLI::App& app, AggregatorOptions& options,
                            const std::string& memory_option) {
  using Text = const std::string&;
  app.add_option("-o,--output", options.output, "The results file [a new one, unless gathered]")
      ->type_name("FILE.h5|FILE.csv");
  app.add_flag("--no-output", options.no_output, "Keep only the summary")->excludes("--output");
  app.add_flag("--resume", options.resume, "Go on from what is stored, if anything is");
  app.add_flag("--overwrite", options.overwrite, "Replace an existing result or journal")
      ->excludes("--resume");
  app.add_option("--device", options.device, "Whether to use a GPU [auto]")
      ->type_name("auto|cpu|gpu|gpu:N")
      ->each([](Text text) { parse_device(text); });
  app.add_option_function<std::string>(
         memory_option, [&](Text text) { options.memory = parse_size(text); },
         "The limit for the aggregator's buffers [256MiB]")
      ->type_name("SIZE");
  app.add_option("--block-states", options.block_states, "The most states in a block")
      ->check(CLI::Range(std::int64_t{1}, limits::states));
  const auto add_seconds = [&](const char* name, double& value, const char* help) {
    const auto take = [name, &value](double seconds) {
      if (!(seconds > 0)) fail("{} is a positive number of seconds", name);
      value = seconds;
    };
    app.add_option_function<double>(name, take, help)->type_name("SECONDS");
  };
  add_seconds("--patience", options.patience,
              "The wait for a silent rank, once the results are stored [3600]");
  app.add_flag("--quiet", options.quiet, "Log only warnings and errors");
  add_seconds("--log-interval", options.log_interval, "Between progress lines [5]");
  app.add_option("--log-format", options.log_format, "Of the log on standard error [text]")
      ->check(CLI::IsMember({"text", "json"}));
  app.add_option("--metrics", options.metrics, "Serve Prometheus metrics, on loopback by default")
      ->type_name("[ADDRESS:]PORT");
}

AggregatorOptions parse_job_options(const JobOptions& given) {
  std::vector<std::string> words = given.arguments;
  for (const auto& [name, value] : {std::pair{"--output=", given.output},
                                    {"--device=", given.device},
                                    {"--memory=", given.memory}}) {
    if (!value.empty()) words.push_back(name + value);
  }
  if (given.resume) words.emplace_back("--resume");
  if (given.overwrite) words.emplace_back("--overwrite");
  if (given.quiet) words.emplace_back("--quiet");
  AggregatorOptions options;
  CLI::App app;
  app.set_help_flag();
  add_aggregator_options(app, options);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    fail("the job's options are wrong: {}", error.what());
  }
  return options;
}

}  // namespace prodstream::detail
