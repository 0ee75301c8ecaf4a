"""Whatever a student's file does, the caller gets a value or a mistake."""

import os
from select import select

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blocks_planner.teaching import submission, wire
from blocks_planner.teaching.kit import Pose, move, on
from blocks_planner.teaching.mistakes import Mistake
from blocks_planner.teaching.submission import Submission


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(submission, "START_UP", 30)  # the machine may be busy

    def loaded(text, seconds=5.0):
        (tmp_path / "work.py").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Submission(tmp_path / "work.py", seconds)

    return loaded


LEAVES = st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3)
LEAVES |= st.sampled_from([on("A", "B"), move("A", "B", "C"), Pose((0.0, 1.0, 2.0))])
KEYS = st.recursive(LEAVES, lambda keys: st.tuples(keys, keys) | st.frozensets(keys), max_leaves=4)


@given(KEYS | st.lists(KEYS, max_size=3) | st.dictionaries(KEYS, KEYS, max_size=3))
def test_values_cross_the_wire_unchanged(value):
    copy = wire.decode(wire.encode(value))
    assert copy == value and type(copy) is type(value)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("1 / 0", "f raised ZeroDivisionError: division by zero (work.py, line 3: 1 / 0)"),
        ("sys.exit(0)", "called sys.exit"),
        ("os._exit(0)", "ended its process"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("f()", "raised RecursionError"),
        ("input()", "nobody is there to answer"),
        ("bytearray(2**32)", "needed more than"),
        ("return (x for x in [])", "a value of type generator"),
        ("while True: pass", "time limit of 0.3 s (work.py, line 3"),
        ("time.sleep(1000)", "had to be stopped"),
    ],
)
def test_a_failed_call_does_not_spoil_the_next(load, body, complaint, monkeypatch):
    with load(f"import os, sys, time\ndef f():\n    {body}\ndef g(): return 7", 0.3) as code:
        assert code.call("g") == 7
        with monkeypatch.context() as patch, pytest.raises(Mistake) as caught:
            if "sleep" in body:
                patch.setattr(submission, "START_UP", 0)
            code.renew()
            code.call("f")
        assert complaint in str(caught.value)
        code.renew()
        assert code.call("g") == 7


def test_a_loop_that_never_ends_is_placed_in_the_function_that_was_called(load):
    text = "def g():\n    while True: pass\ndef f():\n    g()"
    with load(text, 0.1) as code, pytest.raises(Mistake, match=r"line 4: g\(\)"):
        code.call("f")


def test_calls_share_the_time_of_their_check(load):
    text = (
        "from time import process_time as t\ndef f():\n    s = t()\n    while t() < s + 0.1: pass"
    )
    with load(text, 0.25) as code:
        code.call("f")
        with pytest.raises(Mistake, match="time limit"):
            for _ in range(3):
                code.call("f")


@pytest.mark.parametrize(
    "line",
    [
        "from blocks_planner.planning.strips import progress as f",
        "from blocks_planner import planning",
        "from blocks_planner.teaching.labs import search",
        "from blocks_planner.teaching.kit import progress as f",
        "import importlib; f = importlib.import_module('blocks_planner.perception.scene').ground",
        "import blocks_planner; f = blocks_planner.planning.strips.progress",
    ],
)
def test_the_packages_answers_cannot_be_imported(load, line):
    with load(line) as code, pytest.raises(Mistake, match=r"loading work\.py raised (Import|Attr)"):
        code.call("f")


def test_ordinary_python_works(load, tmp_path, capfd):
    (tmp_path / "helper.py").write_text("TWO = 2")
    text = """
import dataclasses, collections, numpy, helper
import blocks_planner.teaching.kit as kit
@dataclasses.dataclass
class Node:
    g: "int"
def f(h):
    print("déjà")
    return collections.deque([numpy.int64(h(helper.TWO)), numpy.True_, {kit.on("A", "B")}])
if __name__ == "__main__":
    raise SystemExit
"""
    with load(text.replace("\n", "\r\n").encode("utf-8-sig")) as code:
        assert code.call("f", lambda x: x + 1) == [3, True, {on("A", "B")}]
    assert capfd.readouterr() == ("", "déjà\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["helper.py", "work.py"]


def test_a_syntax_error_gives_its_line(load):
    with load("\ndef f(:\n") as code, pytest.raises(Mistake, match=r"SyntaxError.*line 2"):
        code.call("f")


def test_no_process_is_left_behind(load, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    text = "import subprocess\ndef f(): subprocess.Popen(['sleep', '60'], stdout=open('pipe', 'w'))"
    with load(text) as code:
        code.call("f")
        assert not select([reader], [], [], 0)[0]
    assert select([reader], [], [], 20)[0] and os.read(reader, 1) == b""  # no writer is left
    os.close(reader)
