#include "models/driver/command_line.hpp"

#include <CLI/CLI.hpp>

#include "common/fail.hpp"
#include "common/limits.hpp"
#include "common/text.hpp"
#include "common/version.hpp"
#include "models/driver/grid_option.hpp"
#include "models/driver/table_options.hpp"

namespace prodstream::detail {

std::optional<ModelCommand> parse_model_command(ModelDescription& model,
                                                const std::vector<std::string>& words,
                                                ModelCommand command) {
  std::vector<std::string> grid;
  std::string memory = "1GiB";
  std::string fold = "auto";
  std::string on_error = "stop";

  CLI::App app(fmt::format("Computes the model '{}' for each state.", model.name()),
               words.empty() ? "" : words[0]);
  app.set_version_flag("--version", PRODSTREAM_VERSION);
  if (model.columns() != Columns::none && command.data_arrays.empty()) {
    app.add_option("--data", command.data.name, "The data: a text table")
        ->type_name("FILE")
        ->required();
    app.add_option("--column", command.column, "The data's column, by name or number")
        ->type_name("NAME");
    app.add_option("--columns", command.columns, "The columns to use, for a model of several")
        ->type_name("NAME,...")
        ->delimiter(',');
    add_table_options(app, command.data, "Reading --data");
  }
  if (!command.data_arrays.empty()) {
    // Only the Python package gives these.
    app.add_option("--data-report", command.data_report)->group("");
    app.add_flag("--is-study", command.is_study)->group("");
  }
  app.add_option("--grid", grid, "One parameter's values; the last one given varies fastest")
      ->type_name("NAME=LO:HI:N[:log]|NAME=VALUE");
  app.add_option("--states", command.states.name, "A table with one column a parameter")
      ->type_name("FILE")
      ->excludes("--grid");
  add_table_options(app, command.states, "Reading --states");
  app.add_option("--shards", command.shards, "Split the data into this many parts")
      ->check(CLI::Range(std::int64_t{1}, limits::shards));
  app.add_option("--memory", memory, "What this worker may use for data and rows")
      ->type_name("SIZE")
      ->capture_default_str();
  app.add_option("--fold", fold, "Whether workers reduce their rows before sending")
      ->check(CLI::IsMember({"auto", "on", "off"}))
      ->capture_default_str();
  app.add_option("--on-error", on_error,
                 "Whether a model's exception ends the job, or makes that state NaN")
      ->check(CLI::IsMember({"stop", "nan"}))
      ->capture_default_str();
  app.add_flag("--random", command.random,
               "The factors differ from call to call, so no state is computed again and compared");
  const std::vector<ModelOption> own = model.options();
  add_aggregator_options(app, command.aggregator, "--aggregator-memory");
  for (const ModelOption& option : own) {
    // The model's own options win over those that it did not ask for, such as --output or --header.
    const bool needed = option.name == "--memory" || option.name == "--fold" ||
                        option.name == "--data" || option.name == "--grid" ||
                        option.name == "--states";
    if (CLI::Option* taken = app.get_option_no_throw(option.name); taken && !needed)
      app.remove_option(taken);
    std::visit(
        [&](auto* value) {
          app.add_option(option.name, *value, option.help)->capture_default_str();
        },
        option.value);
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend() - !words.empty()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail("{}; see --help", error.what());
  }

  for (const std::string& text : grid) command.grid.push_back(parse_grid(text));
  command.on_error = on_error == "nan" ? OnError::nan : OnError::stop;
  command.memory = parse_size(memory);
  command.fold = fold == "auto" ? Fold::automatic : fold == "on" ? Fold::on : Fold::off;
  for (const ModelOption& option : own) {
    if (!option.affects_results) continue;
    command.key +=
        fmt::format("{}{} {}", command.key.empty() ? "" : " ", option.name,
                    std::visit([](auto* value) { return fmt::to_string(*value); }, option.value));
  }
  return command;
}

}  // namespace prodstream::detail
