"""A model's stored states of each kind must come out the same, and more may follow them."""

import numpy as np
import pytest

import prodstream
from faulty import journal_of, synthetic
from launch import aggregator, run


def test_a_change_in_any_kind_of_state_is_refused(python):
    text = """
        x = np.arange(10.0)
        def bounded(low=0, high=3, widest=2):
            def model(x, mu, s):
                inside = (low <= mu) & (mu <= high) & (s <= widest)
                return np.where(inside, -(((x - mu) / s) ** 2), -np.inf)
            return model
        def failing(bad):
            def model(x, mu, s):
                if bad(mu, s).any():
                    raise ValueError("a bug")
                return -(((x - mu) / s) ** 2)
            return model
        def offset(change):
            return lambda x, mu, s: np.where(x == 0, -1e12, change - (x - mu) ** 2)
        never = failing(lambda mu, s: mu < 0)
        changes = {
            "slow axis": (bounded(), bounded(high=3.1)),
            "fast axis": (bounded(), bounded(widest=2.1)),
            "narrower": (bounded(), bounded(low=0.1)),
            "nothing": (bounded(high=-1), bounded()),
            "region": (failing(lambda mu, s: mu > 7), never),
            "one state": (failing(lambda mu, s: (mu == 1) & (s == 2)), never),
            "huge term": (offset(0), offset(0.1)),
        }
        def scan(function, path):
            prodstream.run_model(lambda a: a, grid={"a": 1}, output="other.h5", overwrite=True)
            prodstream.run_model(function, data=x, op="log_product", name="scan", shards=shards,
                                 grid={"mu": (0, 9, 91), "s": (1, 3, 21)}, on_error="nan",
                                 output=path, resume=True)
        for shards in 1, 2:
            for name, (old, new) in changes.items():
                path = f"{name}{shards}.h5"
                scan(old, path)
                scan(old, path)
                before = open(path, "rb").read()
                with pytest.raises(prodstream.Error, match="is stored as .* but now comes out as"):
                    print("case", name, shards, file=sys.stderr)
                    scan(new, path)
                assert open(path, "rb").read() == before
    """
    python(text)


@pytest.mark.parametrize("suffix", [".h5", ".csv"])
def test_a_finished_scan_grows(python, suffix):
    text = """
        computed = []
        def model(a, b):
            computed.extend(a[:, 0])
            return (a + 10 * b)[:, 0]
        def scan(name, **states):
            prodstream.run_model(lambda a: a, grid={"a": 1}, output="other.h5", overwrite=True)
            computed.clear()
            path = name + sys.argv[1]
            prodstream.run_model(model, op="sum", output=path, resume=True, **states)
            got = prodstream.load(path)
            assert got.complete
            np.testing.assert_allclose(got.value, got.parameters["a"] + 10 * got.parameters["b"])
            return len(got)
        a = np.random.default_rng(1).random(6000)
        def table(values):
            np.savetxt("states.txt", np.c_[values, 0 * values], header="a b", comments="")
            return "states.txt"
        for name, states in ("arrays", lambda a: {"a": a, "b": 2}), ("table", table):
            assert scan(name, states=states(a[:5000])) == 5000
            assert scan(name, states=states(a[:5500])) == 5500 and len(computed) < 700
            with pytest.raises(prodstream.Error, match="does not begin with the 5500 stored"):
                scan(name, states=states(np.where(np.arange(6000) == 1234, 0.5, a)))
            with pytest.raises(prodstream.Error, match="number of states changed"):
                scan(name, states=states(a[:5400]))
            assert scan(name, states=states(a)) == 6000

        assert scan("grid", grid={"a": (0, 0.9, 10), "b": (0, 1, 300)}) == 3000
        assert scan("grid", grid={"a": (0, 1.2, 13), "b": (0, 1, 300)}) == 3900
        assert len(computed) < 1100
        with pytest.raises(prodstream.Error, match="the parameter grid changed"):
            scan("grid", grid={"a": (0, 1.2, 25), "b": (0, 1, 300)})
    """
    python(text, suffix)


def test_a_scan_that_was_killed_as_it_grew_goes_on(python, output):
    text = """
        from pathlib import Path
        from stored import journalled_states
        states, fatal = int(sys.argv[1]), sys.argv[2] == "fatal"
        def model(a):
            if fatal and journalled_states(Path("scan.h5.journal")) > 100:
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(0.01 * fatal * len(a))
            return a[:, 0]
        prodstream.run_model(model, grid={"a": (1, states, states)}, output="scan.h5", resume=True)
    """
    python(text, 100, "no")
    python(text, 10_000, "fatal", status=None)
    assert journal_of(output).exists()
    python(text, 10_000, "no")
    np.testing.assert_array_equal(prodstream.load(output).value, np.arange(1, 10_001))


def test_a_count_of_states_grows(tmp_path, output):
    for count, path in (300, output), (500, output), (500, tmp_path / "whole.h5"):
        run(synthetic(2, "--count", count), aggregator("-o", path, "--resume"))
    whole = prodstream.load(tmp_path / "whole.h5")
    np.testing.assert_array_equal(prodstream.load(output).log_abs, whole.log_abs)
