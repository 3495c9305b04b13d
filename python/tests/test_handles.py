"""Open indexes beside other processes, Ctrl-C, and deleting."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import ridx


def test_a_slip_in_a_filter_deletes_nothing(tmp_path, series):
    index = ridx.create(tmp_path / "index", series[:5], labels=["oak"] * 2 + ["maple"] * 3)
    for where, words in [("label!=Oak", "no shape"), ("label!=", "no value"), ("label!=oak,maple", "comma")]:
        with pytest.raises(ValueError, match=words):
            index.delete(where=where)
    with pytest.raises(ValueError, match="all=True"):
        index.delete(where="label>a")
    assert (index.delete(), index.delete(where="label!=oak", dry_run=True), len(index)) == (0, 3, 5)
    assert (index.delete(where="label>a", all=True), len(index)) == (5, 0)


def test_a_handle_sees_every_commit_whatever_the_folder_s_time(tmp_path, series):
    def keeping_time(folder, change):
        os.utime(folder, (0, 0))
        before = len(handle)
        change()
        os.utime(folder, (0, 0))
        return len(handle) - before

    (tmp_path / "shards").mkdir()
    shard = ridx.create(tmp_path / "shards" / "a", series[:5], ids=list("abcde"))
    handle = ridx.open(shard.path)
    assert keeping_time(shard.path, lambda: shard.delete("a")) == -1
    handle = ridx.open(tmp_path / "shards")
    assert handle.query(series[1], where="id<d").ids.tolist() == ["b", "c"]
    assert keeping_time(handle.path, lambda: shard.delete("b")) == -1
    assert handle.query(series[1], where="id<d").ids.tolist() == ["c"]
    assert keeping_time(handle.path, lambda: ridx.create(tmp_path / "shards" / "b", series[:2])) == 2

    (tmp_path / "shards" / "stray.png").touch()
    assert len(handle) == 5
    shutil.copytree(shard.path, tmp_path / "shards" / "copy")
    with pytest.raises(ValueError, match="two shapes have the id"):
        handle.query(series[0])


# Forks while a write holds the lock, and then ends the write in one of two ways. The child lives until its input ends.
FORKING = """
import fcntl, os, signal, sys, threading, time
import numpy as np
import ridx

path, ending = sys.argv[1:]
index = ridx.open(path)

def is_locked():
    with open(path + "/ridx.lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

def fork():
    while not is_locked():
        time.sleep(0.01)
    if os.fork() == 0:
        os.close(1)
        sys.stdin.read()
        os._exit(0)
    assert is_locked()
    os.kill(os.getpid(), getattr(signal, ending))

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=fork).start()
try:
    index.add(np.random.default_rng(1).normal(size=(2000, 4096)))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_child_that_is_forked_during_a_write_does_not_keep_the_lock(tmp_path, ending):
    import fcntl

    index = ridx.create(tmp_path / "index", metric=3)
    command = [sys.executable, "-W", "ignore", "-c", FORKING, index.path, ending]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        # Its output ends once it has exited, and the child has started.
        parent.stdout.read()
        assert parent.wait() == (0 if ending == "SIGINT" else -signal.SIGKILL)
        with open(tmp_path / "index" / "ridx.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert len(index) == 0


def test_ctrl_c_stops_a_single_search_or_a_build_and_leaves_nothing(tmp_path):
    noise = np.random.default_rng(1).normal(size=(200, 8, 4096))
    index = ridx.create(tmp_path / "index", noise[:2])
    # Each of these would take minutes.
    for work in (
        lambda: index.query(noise[2:3], dtw=100),
        lambda: index.query_id("0", dtw=100),
        lambda: index.cluster(dtw=100),
        lambda: ridx.create(tmp_path / "other", noise, metric=3),
    ):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            work()
    assert os.listdir(tmp_path) == ["index"]
    assert index.query(noise[:1], k=1).ids.tolist() == [["0"]]


def test_raw_series_far_from_zero_stay_apart(tmp_path, series):
    index = ridx.create(tmp_path / "index", 1e9 + 50 * series[:100].astype(float), signature="raw")
    assert index.info()["offsets"] == [1e9] and index.duplicates().groups == []
    assert np.allclose(index["3"].series[0], 50 * series[3], atol=1e-5)
