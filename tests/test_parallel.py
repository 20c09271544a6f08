import json
import os
import signal
import subprocess
import sys
import time

import joblib
import psutil
import pytest
from distributed import Client, LocalCluster

import avlab
from avlab import parallel


def test_processes_give_the_same_scores_as_one(small, tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", 0)
    scores = []
    for jobs in "12":
        monkeypatch.setenv("AVLAB_JOBS", jobs)
        monkeypatch.setenv("AVLAB_CACHE", str(tmp_path / jobs))
        scores.append(avlab.evaluate("mfcc+dct-mlp", small).scores)
    assert scores[0].equals(scores[1])
    assert set(parallel.map_all(lambda _: os.getpid(), range(8), "")) - {os.getpid()}


def test_blas_gets_one_thread_in_a_task():
    from threadpoolctl import threadpool_info

    (pools,) = parallel.map_all(lambda _: threadpool_info(), [0], "")
    assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} == {1}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as running:
        yield running


def test_a_cluster_gives_the_same_result(cluster, small_manifest, small, tmp_path):
    command = [sys.executable, "-m", "avlab", "evaluate", small_manifest, "--system", "mfcc+dct-linear", "--json"]
    cold = os.environ | {"AVLAB_CACHE": str(tmp_path)}
    printed = subprocess.check_output([*command, "--scheduler", cluster.scheduler_address], env=cold)
    assert json.loads(printed) == avlab.evaluate("mfcc+dct-linear", small).summary()
    with Client(cluster, set_as_default=False) as client:
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_task_on_a_cluster_starts_no_tasks_of_its_own(cluster, monkeypatch):
    def processes(_):
        return joblib.effective_n_jobs(None), type(joblib.parallel.get_active_backend()[0]).__name__

    monkeypatch.setenv("AVLAB_SCHEDULER", cluster.scheduler_address)
    assert parallel.map_all(processes, range(2), "") == [(1, "SequentialBackend")] * 2


def test_a_killed_worker_loses_nothing(cluster, small, tmp_path, monkeypatch):
    marker, here = tmp_path / "killed", os.getpid()

    class Fatal(avlab.MFCC):
        def extract(self, clip):
            if clip.audio.endswith("S03_" + small["syllable"].iloc[0] + "_04.wav") and not marker.exists():
                assert os.getpid() != here
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().extract(clip)

    wanted = avlab.Stretch().transform(avlab.MFCC().transform(small))
    monkeypatch.setenv("AVLAB_SCHEDULER", cluster.scheduler_address)
    try:
        assert (avlab.Stretch().transform(Fatal().transform(small)) == wanted).all() and marker.exists()
    finally:
        parallel._client(cluster.scheduler_address).close()
        parallel._client.cache_clear()


def test_workers_end_when_their_run_is_killed(tmp_path):
    script = """
import os, pathlib, time
from avlab import parallel
parallel.WORTH_PROCESSES, run = 0, os.getpid()
def work(_):
    if os.getpid() != run:
        print(flush=True)
        time.sleep(300)
parallel.map_all(work, range(6), "")
"""
    with psutil.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, env=os.environ | {"AVLAB_JOBS": "2"}
    ) as run:
        run.stdout.readline()
        workers = run.children(recursive=True)
        run.kill()
        run.communicate(timeout=60)  # returns only when no process holds the pipe
    assert len(workers) >= 2


def test_a_log_file_gets_no_progress_bar(capfd):
    parallel.map_all(time.sleep, [0.6, 0.6], "Waiting")
    assert capfd.readouterr() == ("", "")


def test_quick_items_among_slow_ones_do_not_keep_the_work_on_one_core(monkeypatch):
    monkeypatch.setenv("AVLAB_JOBS", "2")
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", 0.5)
    assert set(parallel.map_all(lambda pause: time.sleep(pause) or os.getpid(), [0, 0.1] * 10, "")) - {os.getpid()}
