// A model whose members are Python's callbacks. prodstream/_model/structs.py declares the same
// structs; they are no part of the C interface.

#include <algorithm>

#include "bindings/c/boundary.hpp"
#include "bindings/python/formula.hpp"
#include "bindings/python/layout.hpp"
#include "common/mpi/handles.hpp"
#include "models/driver/audited_computer.hpp"
#include "models/driver/lending_evaluator.hpp"
#include "models/driver/run_model.hpp"
#include "models/formula/scan/formula_description.hpp"

namespace prodstream::detail::python {

/// One of the two pointers is set.
struct Option {
  const char* name;
  std::int64_t* integer;
  double* real;
};

struct NamedBytes {
  const char* name;
  const char* layout;
  std::int64_t rows;
  const std::byte* bytes;
  std::int64_t size;
};

struct NamedOp {
  const char* name;
  prodstream_op op;
};

template <class T>
struct List {
  const T* items;
  std::int64_t count;

  [[nodiscard]] const T* begin() const { return items; }
  [[nodiscard]] const T* end() const { return items + count; }
};
using Texts = List<const char*>;

/// What a callback answers. Python keeps all that it points to until the next call.
struct Reply {
  enum Status : int { interrupted, done, raised, misused };
  Status status;  ///< It starts as `interrupted`, as ctypes drops an exception that escapes.
  const char* cause;
  Texts names;
  const std::int64_t* parts;    ///< For each output, the address of its rows and their width.
  const DeviceRows* on_device;  ///< For each output too, or null if all lie on the host.
  const double* priors;
  const std::int64_t* powers;
};

struct Call {
  const char* name;
  const char* stream;
  Columns columns;
  int splittable;
  int comm;  ///< A Fortran handle, which counts if `ranks` is `given`.
  enum : int { world, given, alone } ranks;
  Texts column_names;
  List<NamedOp> outputs;
  List<Option> options;
  List<NamedBytes> data;
  List<NamedBytes> states;
  Texts words;
  Texts job_words;
  Reply* reply;
  const RecordedFormula* formula;  ///< If it is set, `parameters` records it, and is the last call.
  void (*parameters)(const char* const* columns, std::int64_t count);
  /// `owner` is for prodstream_python_free_shard.
  void (*load)(const double* const* columns, std::int64_t first_row, std::int64_t rows,
               void* owner);
  void (*fill)(std::int64_t states, const double* parameters, int with_priors);
};

struct Stored {
  const char* output;
  const char* name;
  std::int64_t states;
  std::int64_t best_state;
  double best_log_abs;
};

namespace {

using Owner = std::shared_ptr<const void>;

const Reply& ask(const Call& call, auto callback, auto... arguments) {
  Reply& reply = *call.reply;
  reply.status = Reply::interrupted;
  reply.on_device = nullptr;
  reply.priors = nullptr;
  reply.powers = nullptr;
  callback(arguments...);
  if (reply.status == Reply::done) return reply;
  if (reply.status == Reply::raised) throw Error(reply.cause);
  throw ModelFailure(
      reply.status == Reply::misused ? reply.cause : "the model's Python function was interrupted");
}

class FunctionDescription final : public ModelDescription {
 public:
  explicit FunctionDescription(const Call& call) : call_(call) {}

  [[nodiscard]] std::string name() const override { return call_.name; }
  [[nodiscard]] Op op() const override { return op_of(*call_.outputs.begin()); }
  [[nodiscard]] Columns columns() const override { return call_.columns; }
  [[nodiscard]] bool splittable() const override { return call_.splittable != 0; }
  [[nodiscard]] std::vector<std::string> column_names() const override {
    return {call_.column_names.begin(), call_.column_names.end()};
  }

  [[nodiscard]] std::vector<Output> outputs(std::int64_t rows) const override {
    std::vector<Output> outputs;
    for (const NamedOp& output : call_.outputs)
      outputs.push_back({output.name, rows, op_of(output)});
    return outputs;
  }

  [[nodiscard]] std::vector<ModelOption> options() override {
    std::vector<ModelOption> options;
    for (const Option& given : call_.options) {
      options.push_back({given.name, "An option of the model's own", given.real});
      if (given.integer != nullptr) options.back().value = given.integer;
    }
    return options;
  }

  [[nodiscard]] std::vector<std::string> parameters(
      const std::vector<std::string>& columns) const override {
    std::vector<const char*> names(columns.size());
    std::ranges::transform(columns, names.begin(), [](const auto& name) { return name.c_str(); });
    const Reply& reply = ask(call_, call_.parameters, names.data(), std::ssize(names));
    return {reply.names.begin(), reply.names.end()};
  }

 private:
  static Op op_of(const NamedOp& output) { return c::enumerator(output.op, Op::sum, "op"); }

  const Call& call_;
};

class FunctionEvaluator final : public LendingEvaluator {
 public:
  FunctionEvaluator(const Call& call, const ModelDescription& model, const ScanContext& scan)
      : LendingEvaluator(model, scan), call_(call), sources_(call.outputs.count) {}

 private:
  void load_model() override {
    std::vector<const double*> columns(shard_.columns.size());
    std::ranges::transform(shard_.columns, columns.begin(), [](auto span) { return span.data(); });
    ask(call_, call_.load, columns.data(), shard_.first_row, shard_.rows, new Owner(shard_.owner));
  }

  Factors lend(std::int64_t states, const double* parameters, bool with_priors) override {
    const Reply& reply = ask(call_, call_.fill, states, parameters, static_cast<int>(with_priors));
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const std::int64_t width = reply.parts[2 * i + 1];
      sources_[i] = {std::bit_cast<const double*>(reply.parts[2 * i]), nullptr, width,
                     static_cast<std::int32_t>(width)};
    }
    return {sources_, reply.priors, reply.powers,
            c::optional_array(reply.on_device, std::ssize(sources_))};
  }

  const Call& call_;
  std::vector<Source> sources_;
};

std::optional<protocol::Closed> run_function(const Call& call, const ModelRequest& request) {
  FunctionDescription function(call);
  const auto make_computer = [&](const ScanContext& scan) {
    return std::make_unique<AuditedComputer>(
        std::make_unique<FunctionEvaluator>(call, function, scan), scan);
  };
  return run_command({function, make_computer}, request);
}

/// Python records the formula when it is asked for its parameters.
std::optional<protocol::Closed> run_formula(const Call& call, const ModelRequest& request) {
  FunctionDescription function(call);
  const RecordedFormula& recorded = *call.formula;
  const auto record = [&](const std::vector<std::string>& columns) {
    std::vector<std::string> parameters = function.parameters(columns);
    formula::FormulaDescription::Recorded whole{recorded.formula, std::move(parameters),
                                                recorded.output_names};
    whole.formula.parameters = static_cast<int>(whole.parameters.size());
    return whole;
  };
  const auto poll = [&] {
    if (recorded.may_go_on() == 0) fail("the scan was interrupted");
  };
  formula::FormulaDescription description({.name = function.name(),
                                           .reads = function.columns(),
                                           .column_names = function.column_names(),
                                           .options = function.options(),
                                           .compiler_folders = recorded.compiler_folders,
                                           .poll = poll,
                                           .record = record});
  return run_command(description.scanned(), request);
}

std::vector<Array> arrays_of(List<NamedBytes> given) {
  std::vector<Array> arrays;
  for (const auto& [name, layout, rows, bytes, size] : given)
    arrays.push_back({name, rows, std::span(bytes, size), layout});
  return arrays;
}

}  // namespace

extern "C" {

/// `stored` says where the scan is, until this thread's next call. It is empty after --help.
PRODSTREAM_API prodstream_status prodstream_python_run_model(const Call* call, Stored* stored) {
  return c::guarded([&] {
    const ModelCommand given{.data_arrays = arrays_of(call->data),
                             .state_arrays = arrays_of(call->states),
                             .stream = call->stream};
    const JobOptions options{.arguments = {call->job_words.begin(), call->job_words.end()}};
    MPI_Comm comm = call->ranks == Call::given   ? mpi::from_handle(call->comm)
                    : call->ranks == Call::world ? MPI_COMM_WORLD
                                                 : MPI_COMM_NULL;
    thread_local protocol::Closed closed;
    const ModelRequest request{comm, {call->words.begin(), call->words.end()}, given, options};
    closed = (call->formula != nullptr ? run_formula : run_function)(*call, request)
                 .value_or(protocol::Closed());
    *stored = {closed.output.c_str(), closed.name.c_str(), closed.summary.states,
               closed.summary.best_state, closed.summary.best.log_abs};
  });
}

PRODSTREAM_API void prodstream_python_free_shard(Owner* owner) { delete owner; }

PRODSTREAM_API const char* prodstream_python_layout_model_option() {
  return layout_of(&Option::name, &Option::integer, &Option::real);
}

PRODSTREAM_API const char* prodstream_python_layout_named_bytes() {
  using S = NamedBytes;
  return layout_of(&S::name, &S::layout, &S::rows, &S::bytes, &S::size);
}

PRODSTREAM_API const char* prodstream_python_layout_named_op() {
  return layout_of(&NamedOp::name, &NamedOp::op);
}

PRODSTREAM_API const char* prodstream_python_layout_reply() {
  using S = Reply;
  return layout_of(&S::status, &S::cause, &S::names, &S::parts, &S::on_device, &S::priors,
                   &S::powers);
}

PRODSTREAM_API const char* prodstream_python_layout_stored() {
  using S = Stored;
  return layout_of(&S::output, &S::name, &S::states, &S::best_state, &S::best_log_abs);
}

PRODSTREAM_API const char* prodstream_python_layout_call() {
  using S = Call;
  return layout_of(&S::name, &S::stream, &S::columns, &S::splittable, &S::comm, &S::ranks,
                   &S::column_names, &S::outputs, &S::options, &S::data, &S::states, &S::words,
                   &S::job_words, &S::reply, &S::formula, &S::parameters, &S::load, &S::fill);
}
}

}  // namespace prodstream::detail::python
