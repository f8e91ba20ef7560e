"""Threads, Ctrl-C, forks and pickles."""

import multiprocessing
import pickle
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arrc

SOURCE = """
entry squares (xs: []f32) = f32.sum (map (** 2) xs)
entry spin (n: i64) = loop x = #[trace(started)] (n | 1) for i < n do x * 31 + i
entry spin_all (n: i64) = i64.sum (map (\\x -> loop x for i < n do x * 31 + i) (#[trace(started)] iota 4))
entry launches (n: i64) = loop xs = #[trace(started)] iota 5000 for i < n do map (+ i) (rotate 1 xs)
entry one_launch (n: i64) =
  let k = #[trace(started)] (n >> 42) in tabulate (16 * k) (\\x -> loop x for i < k >> 5 do x * 31 + i)
"""
PRELUDE = f"""
import os, signal, sys, threading, time, warnings, numpy as np, arrc
SOURCE, FOR_EVER = {SOURCE!r}, 2**62
warnings.simplefilter("ignore", DeprecationWarning)
# A shell starts a job in the background with the signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

class Started:
    '''Stands in for standard error, to tell when a call has begun.'''
    event, count = threading.Event(), 0
    def write(self, text):
        if not text.startswith("started"):
            return sys.__stderr__.write(text)
        self.count += 1
        self.event.set()
    def flush(self): pass
started = sys.stderr = Started()

def interrupt_soon():
    def send():
        started.event.wait()
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)
    started.event.clear()
    threading.Thread(target=send).start()

def in_a_fork(work):
    if os.fork() == 0:
        try:
            print(work(), flush=True)
        except arrc.Error as error:
            print(error, flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
"""


@pytest.fixture
def run(script):
    return lambda text, **environment: script(PRELUDE + textwrap.dedent(text), **environment).splitlines()


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_many_threads(backend):
    m = arrc.compile(SOURCE, backend=backend)
    shared = m.squares.put(0, np.ones(30_000, np.float32))

    def work(n):
        return m.squares(np.full(30_000, n % 8, np.float32)), arrc.grad(m.squares)(shared)[n]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(60))) == [(30_000 * (n % 8) ** 2, 2) for n in range(60)]


def test_a_call_holds_up_neither_python_nor_another_call(run):
    assert run("""
        m = arrc.compile(SOURCE, backend="cpu")
        threading.Thread(target=m.spin, args=[FOR_EVER], daemon=True).start()
        started.event.wait()
        print(m.squares([1, 2]))
    """) == ["5.0"]


@pytest.mark.parametrize(
    ("backend", "entry"),
    [("cpu", "spin"), ("cpu", "spin_all"), ("interp", "spin"), ("gpu", "launches"), ("gpu", "one_launch")],
)
def test_ctrl_c_stops_a_call_and_the_module_goes_on(run, backend, entry):
    assert run(f"""
        # A software adapter's own schedule has too few workgroups to cut a launch finely.
        os.environ["ARRC_TUNE_FOR"] = "gpu"
        m = arrc.compile(SOURCE, backend="{backend}")
        for _ in range(2):
            interrupt_soon()
            try:
                m.{entry}(FOR_EVER)
            except KeyboardInterrupt:
                print(m.squares([1, 2]))
    """) == ["5.0", "5.0"]


def test_a_handler_that_raises_nothing_loses_no_call(run):
    assert run("""
        m, heard = arrc.compile(SOURCE), []
        def note(*_):
            heard.append(started.count)
            if len(heard) == 2:
                raise TimeoutError
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        signal.signal(signal.SIGINT, note)
        interrupt_soon()
        try:
            m.spin(FOR_EVER)
        except TimeoutError:
            print(heard, signal.getsignal(signal.SIGINT) is note)
    """) == ["[1, 1] True"]


def test_a_fork_has_threads_of_its_own(run):
    assert run("""
        m, xs = arrc.compile(SOURCE, backend="cpu", threads=2), np.ones(2**22, np.float32)
        kept = m.squares.put(0, xs)
        m.squares(xs)
        in_a_fork(lambda: f"{m.squares(kept):.0f} {arrc.grad(m.squares)(xs)[0]}")
    """) == ["4194304 2.0"]


def test_a_fork_keeps_off_its_parents_gpu(run):
    refusal, value, result, parent = run("""
        m, placed = arrc.compile(SOURCE, backend="gpu"), arrc.compile(SOURCE, device=0)
        kept = m.launches.keep(1)
        placed.squares([1])
        in_a_fork(lambda: m.squares([1, 2]))
        in_a_fork(kept.get)
        in_a_fork(lambda: placed.squares([1, 2]))
        print(kept.get()[0])
    """)
    assert "`spawn`" in refusal and "on a GPU" in value and (result, parent) == ("5.0", "1")


def test_a_fork_during_a_call_says_so(run):
    (said,) = run("""
        m = arrc.compile(SOURCE, backend="cpu")
        threading.Thread(target=m.spin, args=[FOR_EVER], daemon=True).start()
        started.event.wait()
        in_a_fork(lambda: m.squares([1, 2]))
    """)
    assert "forked while another thread was inside arrc" in said


def test_multiprocessing():
    m = arrc.compile(SOURCE)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert pool.map(m.squares, [[1, 2], m.squares.put(0, [3])]) == [5, 9]
        assert pool.map(arrc.grad(m.squares), [[4]])[0].tolist() == [8]
        with pytest.raises(arrc.ArgumentError):
            pool.map(m.squares, ["text"])


def test_a_worker_compiles_a_module_once():
    stored = pickle.dumps(arrc.compile(SOURCE).squares)
    first, second = pickle.loads(stored), pickle.loads(stored)
    assert first._interface.flat is second._interface.flat and "[]f32" in first.__doc__
    assert b"arrc._" not in stored
