"""What run_model returns, and where a later call puts its scan."""

import sys

import pytest

import prodstream
from launch import aggregator
from running import Running


@pytest.mark.parametrize("output", ["scan.h5", "scan.csv"])
def test_a_cell_that_is_run_again_shows_its_new_scan(serial, output):
    text = f"""
        def best(*stream):
            return prodstream.load("{output}", *stream).best.state

        def cell(centre, **options):
            return scan(centre, output="{output}", **options)

        scans = [cell(1, overwrite=True), cell(2, overwrite=True)]
        assert (best(), best("scan")) == (2, 1)
        scans += [cell(3, name="fit"), cell(0, name="other")]
        with pytest.raises(prodstream.Error, match="scan named 'fit' exists already"):
            cell(4, name="fit")
        scans.append(cell(4, name="fit", overwrite=True))
        assert prodstream.streams("{output}") == ["scan", "parabola", "other", "fit"]
        assert best() == 4 and [each.best.state for each in scans] == [1, 2, 3, 0, 4]

        for centre in 1, 2:
            unread = cell(3)
            os.remove("{output}")
            assert cell(centre).name == "scan" and best() == centre
            assert prodstream.streams("{output}") == ["scan"]
            with pytest.raises(prodstream.Error, match="deleted or replaced"):
                unread.best
    """
    serial(text)


def test_a_named_scan_is_resumed_in_the_same_process(serial):
    text = """
        scan(1, name="fit"), scan(2, name="other")
        assert len(scan(1, name="fit", resume=True, points=8)) == 8
        with pytest.raises(prodstream.Error, match="data"):
            scan(3, name="fit", resume=True, points=8)
        assert [len(prodstream.load("scan.h5", name)) for name in ("fit", "other")] == [8, 5]
    """
    serial(text)


def test_a_file_that_another_job_has_replaced_is_not_added_to(serial):
    text = """
        import shutil
        scan(2, output="theirs.h5"), scan(1)
        shutil.move("theirs.h5", "scan.h5")
        with pytest.raises(prodstream.Error, match="exists already"):
            scan(3)
        assert prodstream.load("scan.h5").best.state == 2
    """
    serial(text)


def test_a_launched_aggregator_replaces_a_named_scan_too(ranks, tmp_path):
    text = "scan(1, name='a'), scan(2, name='b'), scan(3, name='a', overwrite=True)"
    ranks(2, text, aggregator("-o", "scan.h5"))
    assert prodstream.streams(tmp_path / "scan.h5") == ["b", "a"]
    assert prodstream.load(tmp_path / "scan.h5").best.state == 3


def test_each_communicator_has_its_own_scans(ranks):
    text = """
        chain = world.Split(world.rank // 2)
        for centre in world.rank // 2, 4:
            own = scan(centre, output=f"chain{world.rank // 2}.h5", comm=chain)
            assert (own.best.state, own.attributes["workers"]) == (centre, chain.size)
        chain.Free()
        if world.rank == 1:
            assert scan(3, output="alone.h5", comm=MPI.COMM_SELF).best.state == 3
        assert scan(2).attributes["workers"] == 3
    """
    ranks(3, text)


def test_a_quiet_call_says_nothing(serial):
    text = """
        scan(quiet=True), scan(quiet=True)
        os.write(2, b"loud")
        assert scan(output=None, argv=["model", "--no-output"]) is None
    """
    ended = serial(text)
    assert ended.stderr.startswith("loud") and "info:" in ended.stderr
    assert ended.stdout.count("best state") == 1


def test_a_rank_that_calls_alone_says_whom_it_waits_for(tmp_path):
    text = (
        "import prodstream, mpi4py.MPI as MPI\n"
        "if MPI.COMM_WORLD.rank == 0: prodstream.run_model(lambda a: a, grid={'a': 1})"
    )
    with Running((3, sys.executable, "-c", text), cwd=tmp_path) as job:
        job.until(lambda: "rank 0 is waiting for ranks 1-2 to call run_model" in job.log())


def test_and_is_refused_once_the_others_have_finished(ranks):
    job = ranks(2, "scan()\nif world.rank == 0: scan()", check=False)
    assert job.returncode != 0 and "called run_model" in job.stderr
    assert "all workers must make the same calls" in job.stderr
