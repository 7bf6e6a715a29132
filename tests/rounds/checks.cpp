// Rounds with known answers, on any number of workers. Each prints a digest of all bits it got.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iostream>
#include <prodstream/prodstream.hpp>
#include <source_location>

namespace {

thread_local std::int64_t sent_bytes = 0;

using namespace prodstream;
using Doubles = std::vector<double>;

class Checks {
 public:
  explicit Checks(Job& job) : job_(job) {
    MPI_Comm_rank(job.workers(), &rank_);
    MPI_Comm_size(job.workers(), &ranks_);
  }

  /// Counts on both sides of where members share the merging, where leaders do, and where a step
  /// of sums or of products ends.
  void sizes() {
    for (const std::int64_t states : {0, 1, 2, 33, 170, 1024, 1025, 1494, 1495, 2600, 12'289, 1}) {
      Doubles rows;
      for (std::int64_t state = 0; state < states; ++state) {
        rows.insert(rows.end(), rank_, static_cast<double>(state));  // Rank 0 has a width of 0.
      }
      const std::vector<Result> sums = job_.allreduce(rows, states, Op::sum);
      expect(std::ssize(sums) == states);
      const std::int64_t width = ranks_ * (ranks_ - 1) / 2;
      for (std::int64_t state = 0; state < states; ++state) {
        expect(sums[state].to_double() == static_cast<double>(state * width));
      }
      for (double& factor : rows) factor = 0.1 * factor + 0.3;
      for (const Result& result : job_.allreduce(rows, states)) digest(result.mantissa);
    }
  }

  /// Every partial has an extra: a huge power of two, or a sum that two doubles cannot hold.
  void outputs_with_extras() {
    const RoundOptions options{
        .outputs = {{"scaled", 2}, {"sum", 5, Op::sum}, {"logs", 1, Op::log_product}, {"plain", 1}},
        .weights = {3, 0, 1, 1, 1, 1, 0.5, -2, 1},
        .total_width = 9 * ranks_};
    constexpr std::int64_t huge = std::int64_t{1} << 50;
    const double sign = rank_ == 0 ? 1 - ranks_ : 1;
    for (const std::int64_t states : {1, 200, 700}) {
      Doubles rows;
      std::vector<std::int64_t> powers;
      for (std::int64_t state = 0; state < states; ++state) {
        const auto number = static_cast<double>(state + 1);
        rows.insert(rows.end(), {2, NAN, sign * 0x1p900, sign * 0x1p400, sign, sign * 0x1p-300,
                                 number * 0x1p-700, number, 0x1p-1000});
        powers.push_back(huge + state);
      }
      const Results got = job_.allreduce(rows, states, options, powers);
      expect(got.outputs.size() == 4 && got.results == got.outputs.at("scaled"));
      for (std::int64_t state = 0; state < states; ++state) {
        const auto total = static_cast<double>((state + 1) * ranks_);
        expect(got.results.at(state).exponent == (huge + state + 3) * ranks_ + 1);
        expect(got.outputs.at("sum").at(state).to_double() == total * 0x1p-701);
        expect(got.outputs.at("logs").at(state).log_abs == -2 * total);
        expect(got.outputs.at("plain").at(state).exponent == 1 - 1000 * ranks_);
      }
    }
  }

  /// Over all workers, a large round sends each value once as a partial and once as a result for
  /// each worker but one. An extra costs only its own bytes, and reaches its own state.
  void traffic() {
    const auto bytes_for = [&](std::int64_t states, Op op, bool with_extras) {
      Doubles rows(3 * states, 1);
      const std::array marked{std::int64_t{3}, states - 2};
      for (const std::int64_t state : std::span(marked).first(with_extras ? 2 : 0)) {
        const double sign = rank_ == 0 ? 1 - ranks_ : 1;
        std::ranges::copy(Doubles{sign * 0x1p900, sign, static_cast<double>(state) * 0x1p-900},
                          &rows[3 * state]);
      }
      sent_bytes = 0;
      const std::vector<Result> results = job_.allreduce(rows, states, op);
      std::int64_t bytes = sent_bytes;
      for (std::int64_t state = 0; state < states; ++state) {
        const double each = rows[3 * state] == 1 ? 3 : static_cast<double>(state) * 0x1p-900;
        expect(results[state].to_double() == (op == Op::product ? 1 : each * ranks_));
      }
      MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, job_.workers());
      return bytes;
    };
    constexpr std::int64_t states = 10'000;
    const std::int64_t messages =
        std::int64_t{ranks_} * std::bit_width(static_cast<unsigned>(ranks_));
    for (const Op op : {Op::product, Op::sum}) {
      const std::int64_t bytes = bytes_for(states, op, false);
      expect(bytes <= (16 + 24 + 1) * states * (ranks_ - 1));
      if (op == Op::product && rank_ == 0) std::cout << "sent " + std::to_string(bytes) + "\n";
    }
    for (const std::int64_t count : {std::int64_t{100}, states}) {
      expect(bytes_for(count, Op::sum, true) <=
             bytes_for(count, Op::sum, false) + 2 * 272 * messages);
    }
  }

  /// Two rows of three overflow on the way, and so need the exact round.
  void dots() {
    constexpr std::int64_t rows = 2000;
    const double sign = rank_ == 0 ? 1 - ranks_ : 1;
    Doubles matrix;
    for (std::int64_t row = 0; row < rows; ++row) {
      matrix.insert(matrix.end(), {row % 3 == 0 ? 0 : sign * 0x1p800, static_cast<double>(row)});
    }
    const Doubles products = job_.dot(matrix, rows, Doubles{0x1p800, 3}, 2 * ranks_);
    for (std::int64_t row = 0; row < rows; ++row) {
      expect(products.at(row) == static_cast<double>(3 * row * ranks_));
    }
    expect(job_.dot(Doubles{1e10, -(1e10 + 1)}, Doubles{1e10, 1e10 - 1}) == ranks_);
  }

  void serving() {
    int calls = 0;
    const auto terms = [&](const Points& points, std::span<double> rows) {
      ++calls;
      for (std::int64_t point = 0; point < points.count; ++point) {
        rows[2 * point] = points[point].front();
        rows[2 * point + 1] = points[point].back();
      }
    };
    const RoundOptions options{.outputs = {{"first", 1, Op::log_product}, {"last", 1, Op::sum}},
                               .random = true};
    if (Server loglike = job_.serve(2, terms, options)) {
      expect(rank_ == 0 && loglike(Doubles{-1000, 7}) == -1000.0 * ranks_);
      expect(loglike({}, 0).results.empty());
      Doubles points(3 * 2500);
      for (std::size_t index = 0; index < points.size(); ++index) {
        points[index] = static_cast<double>(index);
      }
      const Results got = loglike(points, 2500);
      for (int point = 0; point < 2500; ++point) {
        expect(got.outputs.at("last").at(point).to_double() == (3 * point + 2) * ranks_);
      }
    }
    expect(calls == 3);

    if (Server loglike =
            job_.serve(rank_ == 0 ? 2 : 0, rank_ == 0 ? Terms(terms) : [](auto&, auto) {})) {
      expect(std::abs(loglike(Doubles{2, 3}) - std::log(6)) < 1e-15);
      expect(std::isnan(loglike(Doubles{-2, 3})));
    }
  }

  [[nodiscard]] std::uint64_t digest() const { return digest_; }

 private:
  void expect(bool holds, std::source_location where = std::source_location::current()) {
    if (!holds) job_.abort("failed: line " + std::to_string(where.line()));
  }
  void digest(double value) { digest_ = digest_ * 1'000'003 + std::bit_cast<std::uint64_t>(value); }

  Job& job_;
  int rank_ = 0;
  int ranks_ = 0;
  std::uint64_t digest_ = 0;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] int MPI_Isend(const void* buf, int count,
                                                        MPI_Datatype datatype, int dest, int tag,
                                                        MPI_Comm comm, MPI_Request* request) {
  sent_bytes += count;  // The library sends only MPI_BYTE.
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Job job(MPI_COMM_WORLD);
  Checks checks(job);
  checks.sizes();
  checks.outputs_with_extras();
  checks.traffic();
  checks.dots();
  checks.serving();
  std::cout << "digest " + std::to_string(checks.digest()) + "\n";
  job.finish();
  MPI_Finalize();
}
