#include "models/driver/shared_table.hpp"

#include "worker/job/peers.hpp"

namespace prodstream::detail {

void require_same(Link& link, std::string_view what, const std::string& text) {
  std::string first = text;
  broadcast(link, first);
  if (first != text) {
    fail("was given {} '{}', but rank {} was given '{}'", what, text,
         link.roster().workers().front(), first);
  }
}

table::Table share_table(Link& link, const table::Source& source,
                         const std::function<std::string(table::Table&)>& scan) {
  std::vector<std::uint8_t> bytes;
  if (worker_index(link) == 0) {
    table::Table table(source);
    link.send(protocol::Note{scan(table)});
    bytes = table.serialize();
  }
  broadcast(link, bytes);
  return table::Table::deserialize(bytes);
}

}  // namespace prodstream::detail
