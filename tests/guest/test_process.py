"""A job leaves its process as it found it, and a forked child is none of its business."""

import shlex

import launch

STATE = """
    import ctypes

    def process_state():
        caught = [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
        mask = int(caught[0].split()[1], 16)
        environment = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
        count = next(index for index in range(10**6) if environment[index] is None)
        stops = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT)
        return [mask >> (number - 1) & 1 for number in stops], environment[:count]
"""


def test_a_serial_scan_leaves_no_handler_variable_or_file_behind(serial):
    line = launch.command((2, "prodstream-worker", "synthetic", "-o", "scan.h5", "--overwrite"))
    text = f"""
    import subprocess
    before = process_state()
    scan()
    assert process_state() == before
    assert sorted(os.listdir()) == ["scan.h5", "script.py"]
    scan(), scan()
    assert process_state() == before
    subprocess.run({shlex.join(line)!r}, shell=True, check=True)
    assert prodstream.load("scan.h5").attributes["model"] == "synthetic"
    """
    serial(STATE + text)


def test_handlers_are_the_programs_after_a_job_and_in_a_child(ranks):
    text = """
    before = process_state()
    with prodstream.Job(world, "scan.h5") as job, job.open(states=1, width=1) as stream:
        assert world.rank > 0 or process_state() != before
        if (child := os.fork()) == 0:
            with pytest.raises(prodstream.Error, match="forked"):
                stream.push(0, [5])
            os._exit(process_state() != before)
        assert os.waitpid(child, 0)[1] == 0
        stream.push(0, [2])
    assert process_state() == before
    scan(output="model.h5")
    assert process_state() == before
    assert prodstream.load("scan.h5").value.tolist() == [4]
    """
    ranks(2, STATE + text)


def test_a_pool_inside_a_hosted_stream_can_be_terminated(ranks):
    text = """
        import multiprocessing
        with prodstream.Job(world, "scan.h5") as job, job.open(states=10, width=2) as stream:
            for state in range(10):
                with multiprocessing.get_context("fork").Pool(2) as pool:
                    stream.push(state, pool.map(abs, [-state, 2]))
        assert prodstream.load("scan.h5").value.tolist() == list(range(0, 20, 2))
    """
    ranks(1, text)


POOLS = """
    import concurrent.futures, multiprocessing

    def best_of(centre):
        return scan(centre, output=f"scan{os.getpid()}-{centre}.h5", overwrite=True, quiet=True)

    if __name__ == "__main__":
        best_of(0)
        pools = [multiprocessing.get_context(how).Pool(2) for how in HOW]
        for pool in [*pools, concurrent.futures.ThreadPoolExecutor(3)]:
            with pool:
                assert [each.best.state for each in pool.map(best_of, [1, 2, 3])] == [1, 2, 3]
"""


def test_scans_run_in_pools_of_every_kind(serial):
    serial('    HOW = "fork", "spawn"\n' + POOLS)


def test_and_in_the_forked_pools_of_ranks(ranks):
    ranks(2, '    HOW = ("fork",)\n' + POOLS.replace("quiet=True", "comm=MPI.COMM_SELF"))


def test_a_child_that_exits_normally_leaves_its_parents_job_alone(serial):
    text = """
        scan(), scan(2)
        if (child := os.fork()) == 0:
            sys.exit(scan(3, output="child.h5").best.state)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
        assert scan(4).best.state == 4 and len(prodstream.streams("scan.h5")) == 3
    """
    serial(text)
