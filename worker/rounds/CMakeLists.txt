target_sources(prodstream PRIVATE call.cpp device_rounds.cpp dots.cpp group.cpp job_calls.cpp leaders.cpp points.cpp
                                  rounds.cpp rows.cpp serve_audit.cpp serve_session.cpp service.cpp steps.cpp tree.cpp waiter.cpp)
