// Python matches a function's arguments with these names before it describes the model.

#include <CLI/CLI.hpp>

#include "bindings/c/boundary.hpp"
#include "models/driver/column_choice.hpp"
#include "models/driver/grid_option.hpp"
#include "models/driver/table_options.hpp"

namespace prodstream::detail::python {

/// Calls `found` with each name that --grid or --states has values for. `words` are a model's
/// command line after the program's name.
extern "C" PRODSTREAM_API prodstream_status prodstream_python_given_names(
    const char* const* words, std::int64_t count, void (*found)(const char* name)) {
  return c::guarded([&] {
    ModelCommand command;
    std::vector<std::string> grid;
    CLI::App app;
    app.allow_extras()->set_help_flag();
    app.add_option("--grid", grid);
    app.add_option("--states", command.states.name);
    add_table_options(app, command.states, "");
    const auto given = c::array(words, count, "words");
    app.parse(std::vector<std::string>(given.rbegin(), given.rend()));
    for (const std::string& axis : grid) command.grid.push_back(parse_grid(axis));
    for (const std::string& name : given_parameters(command)) found(name.c_str());
  });
}

}  // namespace prodstream::detail::python
