"""The log says when a product's best state may owe its place to negative factors."""

import re


def test_a_models_best_state_is_looked_at(python):
    text = """
        pairs = np.repeat([-0.9, 0.4, 0.5, 0.8, 0.9], 2)
        for name, top, op, shards in (("wins", 20, "product", 1), ("split", 20, "product", 3),
                                      ("loses", 1.2, "product", 1), ("adds", 20, "sum", 1)):
            prodstream.run_model(lambda x, slope: (1 + slope * x) / 2, data=pairs, name=name, op=op,
                                 grid={"slope": (0, top, 41)}, shards=shards, output="scan.h5")
    """
    log = python(text).stderr
    lines = [line for line in log.splitlines() if "negative" in line]
    assert all("warning" in line for line in lines)
    # A busy machine can make the model seem too costly to look at, and the log then says "may".
    exact = re.findall(r"found 2 negative factors in state 40, the best of stream '(\w+)'", log)
    vague = set(re.findall(r"(\w+): state \d+ has a negative factor", log))
    assert {*exact, *(vague - {"loses"})} == {"wins", "split"} and exact


def test_a_formulas_best_state_is_looked_at(python):
    text = """
        pairs = np.repeat([-0.9, 0.4, 0.5, 0.8, 0.9], 2)
        line = lambda x, slope: (1 + slope * x) / 2
        tiny = lambda x, slope: line(x, slope) * np.exp(-2000 * x * x)
        for name, density, data, top, options in (
            ("wins", line, pairs, 20, {}),
            ("split", line, pairs, 20, {"shards": 3}),
            ("tiny", tiny, pairs, 20, {}),
            ("loses", line, pairs, 1.2, {}),
            ("adds", line, pairs, 20, {"op": "sum"}),
            ("long", line, np.r_[np.full(1_000_000, 0.5), -0.9, -0.9], 20, {}),
        ):
            prodstream.run_model(prodstream.formula(density), data=data, name=name, **options,
                                 grid={"slope": (0, top, 41)}, output="scan.h5")
    """
    lines = [line for line in python(text).stderr.splitlines() if "negative" in line]
    warning = (
        r"warning.* found (?:at least )?2 negative factors in state 40, the best of stream '(\w+)'"
    )
    assert [re.search(warning, line)[1] for line in lines] == ["wins", "split", "tiny", "long"]


def test_a_stream_goes_by_its_results_and_by_some_rows(python):
    text = """
        def rows(states, factors):
            rows = np.ones((100_000, 3))
            rows[states, :factors] = -1
            return rows
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5") as job:
            for name, block, options in (
                ("odd", rows(77_777, 1), {}),
                ("even", rows(slice(60_000, 61_000), 2), {}),
                ("none", rows(0, 0), {}),
                ("unused", rows(slice(None), 2), {"weights": [0, 0, 1]}),
                ("logs", rows(slice(None), 1), {"op": "log_product"}),
            ):
                with job.open(name=name, states=len(block), width=3, **options) as stream:
                    stream.push_block(0, block)
    """
    warned = re.findall(r"(\w+): state \d+ has a negative factor", python(text).stderr)
    assert warned == ["odd", "even"]
