#include "models/driver/run_model.hpp"

#include <csignal>
#include <cstdlib>

#include "common/limits.hpp"
#include "common/mpi/launcher.hpp"
#include "common/text.hpp"
#include "models/driver/audited_computer.hpp"
#include "models/driver/filling_evaluator.hpp"
#include "models/driver/model_job.hpp"
#include "models/driver/piece_worker.hpp"
#include "prodstream/prodstream.hpp"
#include "worker/job/peers.hpp"

namespace prodstream {
namespace detail {
namespace {

/// Sets the operation and the widths of `info`, over all shards.
void describe_outputs(const ModelDescription& model, std::int64_t rows, std::int64_t shards,
                      StreamInfo& info) {
  const std::vector<Output> widest = model.outputs(protocol::shard_start(rows, shards, 1));
  const std::vector<Output> narrowest = model.outputs(rows / shards);
  if (widest.empty() || widest.size() != narrowest.size() ||
      widest[0].op.value_or(model.op()) != model.op()) {
    fail(
        "a model has one or more outputs, the same in each shard, and the first has the model's "
        "operation");
  }
  info.op = model.op();
  info.total_width = 0;
  for (std::size_t i = 0; i < widest.size(); ++i) {
    const auto& [name, width, op] = widest[i];
    const std::int64_t least = narrowest[i].width;
    if (least < 0 || least > width || width >= limits::width) {
      fail("the width of an output is from 0 to {}, and grows with the rows", limits::width - 1);
    }
    const std::int64_t total = least * shards + (width - least) * (rows % shards);
    info.total_width += total;
    if (widest.size() > 1 || !name.empty())
      info.named_outputs.push_back({name, op.value_or(info.op), total});
  }
}

protocol::Open describe_stream(const ModelDescription& model, const ModelCommand& command,
                               const ModelData& data, const StateSpace& space, int workers) {
  protocol::Open stream{
      .info = {.name = command.stream.empty() ? "scan" : command.stream,
               .key = command.key,
               .model = model.name(),
               .data = data.digest()},
      .fold = command.fold,
      .random = command.random || model.random(),
      .is_study = command.is_study,
      .scan = {!command.stream.empty(), command.aggregator.resume, command.aggregator.overwrite}};
  space.describe(stream.info);
  stream.shards = data.choose_shards(stream.info.states, workers);
  describe_outputs(model, data.rows(), stream.shards, stream.info);
  validate(stream.info);
  return stream;
}

ScannedModel scanned(Model& model) {
  return {model, [&model](const ScanContext& scan) {
            return std::make_unique<AuditedComputer>(
                std::make_unique<FillingEvaluator>(model, scan), scan);
          }};
}

}  // namespace

std::optional<protocol::Closed> run_command(const ScannedModel& model,
                                            const ModelRequest& request) {
  ModelDescription& description = model.description;
  const StopSignal during_start(SIGUSR1, StopSignal::Catch::always);
  // A mistake is told only after the handshake, so that all workers learn of it and it is told
  // once.
  std::optional<ModelCommand> command;
  std::string mistake;
  try {
    command = parse_model_command(description, request.words, request.given);
    if (!command) return mpi::exit_before_handshake(EXIT_SUCCESS), std::nullopt;
    command->aggregator = command->aggregator.over(parse_job_options(request.options));
  } catch (const std::exception& error) {
    command.reset();
    mistake = error.what();
  }
  AggregatorOptions aggregator = command ? command->aggregator : AggregatorOptions();
  // A formula's GPU is its worker's, and the aggregator's node may have none.
  if (model.is_formula && aggregator.device != "cpu") aggregator.device.clear();

  ModelCall call(request.comm, std::move(aggregator));
  Link& link = call.join();
  bool concerns_others = !link.roster().alone();
  try {
    const CallScope in_call(link);
    if (!command) throw Error(mistake);
    ModelData data(link, description, *command, !model.is_formula);
    StateSpace space(link, *command, description.parameters(data.column_names()),
                     description.states());
    protocol::Open stream = describe_stream(description, *command, data, space, worker_count(link));
    const auto computer = model.make_computer({link, *command, data, space, stream});
    concerns_others = true;
    protocol::Closed closed = PieceWorker(link, *computer, space, stream).run();
    call.closed(closed);
    return closed;
  } catch (const std::exception& error) {
    const std::string cause =
        dynamic_cast<const std::bad_alloc*>(&error) != nullptr
            ? "it ran out of memory; give it more, or split its data with --shards"
            : error.what();
    if (!concerns_others) throw Error(cause);
    link.ending().report(cause, Ending::Others::are_in_this_call);
    link.ending().require_active("run_model");
    throw;
  }
}

int run_main(const ScannedModel& model, int argc, const char* const* argv) {
  try {
    run_command(model, {.words = {argv, argv + argc}});
    return EXIT_SUCCESS;
  } catch (const JobFailure&) {  // NOLINT(bugprone-empty-catch): it has been logged.
  } catch (const Error& error) {
    print_error(error.what());
  }
  count_unreturned_failure();  // A main() may drop the status.
  return EXIT_FAILURE;
}

void run_on_inputs(MPI_Comm comm, const ScannedModel& model, const ModelInputs& inputs,
                   const JobOptions& options) {
  if (comm == MPI_COMM_NULL) fail("run_model got MPI_COMM_NULL for its communicator");
  std::vector<std::string> words = inputs.arguments;
  words.insert(words.begin(), model.description.name());
  const ModelCommand given{.data_arrays = arrays_of(inputs.data),
                           .grid = inputs.grid,
                           .state_arrays = arrays_of(inputs.states),
                           .stream = inputs.name};
  run_command(model, {comm, words, given, options});
}

}  // namespace detail

int run_model(Model& model, int argc, const char* const* argv) {
  return detail::run_main(detail::scanned(model), argc, argv);
}

void run_model(MPI_Comm comm, Model& model, const ModelInputs& inputs, const JobOptions& options) {
  detail::run_on_inputs(comm, detail::scanned(model), inputs, options);
}

void run_model(Model& model, const ModelInputs& inputs, const JobOptions& options) {
  run_model(MPI_COMM_WORLD, model, inputs, options);
}

}  // namespace prodstream
