#include "aggregator/command_line.hpp"

#include <CLI/CLI.hpp>

#include "common/fail.hpp"
#include "common/mpi/roster.hpp"
#include "common/text.hpp"
#include "common/version.hpp"

namespace prodstream::detail {

std::variant<AggregatorCommand, int> parse_aggregator_command(int argc, const char* const* argv) {
  AggregatorCommand command;
  CLI::App app("Reduces and stores what prodstream's workers send.", "prodstream-aggregator");
  app.footer(fmt::format("Launch it beside the workers: {}", launch_line));
  app.set_version_flag("--version", PRODSTREAM_VERSION);
  add_aggregator_options(app, command.options);
  app.add_flag("--check", command.check,
               "Report on the launch line's nodes, GPUs and MPI, and exit");
  app.add_flag("--export", command.export_journal,
               "Without mpirun: write the results file from its journal, and exit")
      ->needs("--output")
      ->excludes("--check")
      ->excludes("--overwrite");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "prodstream-aggregator: {}; see --help\n", printable(error.what()));
    return exit_status::bad_usage;
  }
  return command;
}

}  // namespace prodstream::detail
