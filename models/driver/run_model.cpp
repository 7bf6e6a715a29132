#include "models/driver/run_model.hpp"

#include <csignal>
#include <cstdlib>

#include "common/mpi/launcher.hpp"
#include "common/text.hpp"
#include "models/driver/evaluator.hpp"
#include "models/driver/model_job.hpp"
#include "models/driver/piece_worker.hpp"
#include "prodstream/prodstream.hpp"
#include "worker/job/peers.hpp"

namespace prodstream {
namespace detail {
namespace {

/// A model with its data and states, ready to open its stream. Making it is collective.
class Scan {
 public:
  Scan(Link& link, Model& model, const ModelCommand& command)
      : link_(link),
        data_(link, model, command),
        space_(link, command, model.parameters(data_.column_names()), model.states()),
        stream_(describe(model, command)),
        computer_(make_computer(model, command)) {}

  protocol::Closed run() { return PieceWorker(link_, *computer_, space_, stream_).run(); }

 private:
  [[nodiscard]] protocol::Open describe(const Model& model, const ModelCommand& command) const {
    protocol::Open stream{
        .info = {.name = command.stream.empty() ? "scan" : command.stream,
                 .key = command.key,
                 .model = model.name(),
                 .data = data_.digest()},
        .fold = command.fold,
        .random = command.random || model.random(),
        .scan = {!command.stream.empty(), command.aggregator.resume, command.aggregator.overwrite}};
    space_.describe(stream.info);
    stream.shards = data_.choose_shards(stream.info.states, worker_count(link_));
    describe_outputs(model, data_.rows(), stream.shards, stream.info);
    validate(stream.info);
    return stream;
  }

  std::unique_ptr<Computer> make_computer(Model& model, const ModelCommand& command) {
    if (auto* folding = dynamic_cast<FoldingModel*>(&model)) {
      return folding->computer(link_, data_, space_, stream_, command.aggregator.device);
    }
    return std::make_unique<Evaluator>(
        model, data_, space_, stream_,
        BatchGuard{command.on_error, [this](std::int64_t state) { return space_.describe(state); },
                   [this](std::string text) { link_.send(protocol::Note{std::move(text)}); }});
  }

  Link& link_;
  ModelData data_;
  StateSpace space_;
  protocol::Open stream_;
  std::unique_ptr<Computer> computer_;
};

}  // namespace

std::optional<protocol::Closed> run_command(Model& model, const ModelRequest& request) {
  const StopSignal during_start(SIGUSR1, StopSignal::Catch::always);
  // A mistake is told only after the handshake, so that all workers learn of it and it is told
  // once.
  std::optional<ModelCommand> command;
  std::string mistake;
  try {
    command = parse_model_command(model, request.words, request.given);
    if (!command) return mpi::call_off_launch(EXIT_SUCCESS), std::nullopt;
    command->aggregator = command->aggregator.over(parse_job_options(request.options));
  } catch (const std::exception& error) {
    command.reset();
    mistake = error.what();
  }
  AggregatorOptions aggregator = command ? command->aggregator : AggregatorOptions();
  // A formula's GPU is its worker's, and the aggregator's node may have none.
  if (dynamic_cast<FoldingModel*>(&model) != nullptr && aggregator.device != "cpu") {
    aggregator.device.clear();
  }

  ModelCall call(request.comm, std::move(aggregator));
  Link& link = call.join();
  bool concerns_others = !link.roster().alone();
  try {
    const CallScope in_call(link);
    if (!command) throw Error(mistake);
    Scan scan(link, model, *command);
    concerns_others = true;
    const protocol::Closed closed = scan.run();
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

}  // namespace detail

int run_model(Model& model, int argc, const char* const* argv) {
  try {
    detail::run_command(model, {.words = {argv, argv + argc}});
    return EXIT_SUCCESS;
  } catch (const Error& error) {
    if (dynamic_cast<const detail::JobFailure*>(&error) == nullptr)
      detail::print_error(error.what());
    detail::count_unreturned_failure();  // A main() may drop the status.
    return EXIT_FAILURE;
  }
}

void run_model(MPI_Comm comm, Model& model, const ModelInputs& inputs, const JobOptions& options) {
  if (comm == MPI_COMM_NULL) detail::fail("run_model got MPI_COMM_NULL for its communicator");
  std::vector<std::string> words = inputs.arguments;
  words.insert(words.begin(), model.name());
  const detail::ModelCommand given{.data_arrays = detail::arrays_of(inputs.data),
                                   .grid = inputs.grid,
                                   .state_arrays = detail::arrays_of(inputs.states),
                                   .stream = inputs.name};
  detail::run_command(model, {comm, words, given, options});
}

void run_model(Model& model, const ModelInputs& inputs, const JobOptions& options) {
  run_model(MPI_COMM_WORLD, model, inputs, options);
}

}  // namespace prodstream
