#include "models/likelihood/serving.hpp"

#include "worker/job/peers.hpp"
#include "worker/rounds/rounds.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// These come before each point that is sent.
enum Header : std::uint8_t { term_number, depth_number, first_row, row_count, header_size };

void send_call(Rounds& rounds, std::size_t term, Depth depth, std::span<const double> points,
               std::span<const RowChoice> rows) {
  const std::size_t width = points.size() / rows.size();
  std::vector<double> values;
  for (const RowChoice& chosen : rows) {
    values.insert(values.end(),
                  {static_cast<double>(term), static_cast<double>(depth),
                   static_cast<double>(chosen.first), static_cast<double>(chosen.count)});
    values.insert(values.end(), points.begin(), std::next(points.begin(), std::ptrdiff_t(width)));
    points = points.subspan(width);
  }
  rounds.send_points(Points{std::ssize(rows), std::ssize(values) / std::ssize(rows), values});
}

void follow_call(const Objective& objective, const Points& call) {
  std::vector<double> points;
  std::vector<RowChoice> rows;
  for (std::int64_t index = 0; index < call.count; ++index) {
    const std::span<const double> values = call[index];
    rows.push_back({static_cast<std::int64_t>(values[first_row]),
                    static_cast<std::int64_t>(values[row_count])});
    points.insert(points.end(), values.begin() + header_size, values.end());
  }
  objective.term(static_cast<std::size_t>(call[0][term_number]))
      .evaluate(static_cast<Depth>(call[0][depth_number]), points, rows);
}

}  // namespace

std::unique_ptr<Serving> Serving::start(Rounds& rounds,
                                        std::shared_ptr<const Objective> objective) {
  Link& link = rounds.link();
  link.ending().require_active("serve");
  if (objective->term(0).job() != &rounds)
    link.ending().fail_call("serve takes a likelihood that was made with this job");
  if (worker_index(link) == 0) return std::make_unique<Serving>(rounds, std::move(objective));
  try {
    while (const std::optional<Points> call = rounds.receive_points())
      follow_call(*objective, *call);
  } catch (const Error& error) {
    if (!link.ending().active()) throw;
    link.ending().fail_call("{}", error.what());
  }
  return nullptr;
}

Serving::Serving(Rounds& rounds, std::shared_ptr<const Objective> objective)
    : session_(rounds), objective_(std::move(objective)) {
  if (worker_count(rounds.link()) == 1) return;
  for (std::size_t term = 0; term < objective_->terms(); ++term) {
    objective_->term(term).announce_with(std::bind_front(send_call, std::ref(rounds), term));
  }
}

Serving::~Serving() {
  if (!objective_) return;
  release_terms();
  session_.leave();
}

void Serving::release_terms() {
  for (std::size_t term = 0; term < objective_->terms(); ++term)
    objective_->term(term).announce_with(nullptr);
  objective_.reset();
}

void Serving::stop() {
  if (!objective_) return;
  release_terms();
  session_.stop();
}

}  // namespace prodstream::detail::likelihood
