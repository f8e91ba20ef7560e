"""Compiling, documentation, errors, reports, notebooks and the command."""

import ast
import inspect
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import arrc

SOURCE = """
-- | Weighs the elements.
entry weigh [n] (xs: [n]f32) (lambda: f32) (x': [n]f32) = lambda * f32.sum (map2 (*) xs x')
entry at (xs: []i32) (i: i64) = xs[i]
entry loud (x: i32) = #[trace(doubled)] (2 * x)
entry f' (self: i32) = self
"""


@pytest.fixture(scope="module")
def m():
    return arrc.compile(SOURCE, name="weigh.fut")


def test_keywords(m):
    assert m.weigh([1, 2], x_=[3, 4], lambda_=2) == m.weigh(**{"xs": [1, 2], "x'": [3, 4], "lambda": 2}) == 22
    assert m["f'"](self=3) == 3
    for args, kwargs, words in [
        ([[1]], {}, r"wants i64 for argument 2 \(`i`\), but got nothing"),
        ([[1], 0, 0], {}, "takes `xs`, `i`, but got 3 arguments"),
        ([[1], 0], {"i": 0}, "two values"),
        ([[1]], {"j": 0}, "no parameter 'j'"),
    ]:
        with pytest.raises(TypeError, match=words):
            m.at(*args, **kwargs)


def test_help(m):
    assert str(inspect.signature(m.weigh)) == "(xs: [n]f32, lambda_: f32, x_: [n]f32) -> f32"
    text = pydoc.render_doc(m.weigh, renderer=pydoc.plaintext)
    assert "weigh(xs: [n]f32, lambda_: f32, x_: [n]f32) -> f32" in text and "Weighs the elements." in text
    assert "at (xs: []i32) (i: i64) : i32" in pydoc.render_doc(m, renderer=pydoc.plaintext)
    assert dir(m) == ["at", "f'", "loud", "weigh"]
    with pytest.raises(AttributeError, match=r"no entry point `way`\. It has weigh, at"):
        m.way()


def test_errors_show_the_source(m):
    with pytest.raises(arrc.CompileError, match=r"(?s)bad\.fut:1:18.*def main : i32 = true"):
        arrc.compile("def main : i32 = true", name="bad.fut")
    with pytest.raises(arrc.RunError, match=r"(?s)\[5\].*weigh\.fut:4:.*xs\[i\]") as raised:
        m.at([1, 2], 5)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert m.at([1, 2], 1) == 2
    with pytest.raises(ValueError, match=r"`n` is 1 by argument 1 \(`xs`\).* but 2 by argument 3"):
        m.weigh([1], 1, [1, 2])
    with pytest.raises(arrc.RunError, match="memory"):
        arrc.compile("def main (n: i64) = iota n").main(2**58)


def test_bad_options(tmp_path):
    with pytest.raises(FileNotFoundError):
        arrc.load(tmp_path / "missing.fut")
    for options in [{"backend": "cuda"}, {"threads": 0}, {"params": {"a": 2**70}}]:
        with pytest.raises(arrc.ArgumentError):
            arrc.compile(SOURCE, **options)
    with pytest.raises(arrc.Error, match="No adapter matches"):
        arrc.compile(SOURCE, device="no such thing")


def test_warnings_are_pythons():
    with pytest.warns(arrc.CompileWarning, match="shift") as caught:
        m = arrc.compile("def main (x: f32) = x * f32.i32 (1 << 40)")
        arrc.grad(m.main)(1)
    assert [own.filename for own in caught] == [__file__]


def test_traces_go_to_pythons_stream(m, capsys):
    assert m.loud(4) == 8
    assert capsys.readouterr().err == "doubled: 8i32\n"


def test_a_module_is_what_was_loaded(tmp_path, monkeypatch):
    (tmp_path / "my lib").mkdir()
    (tmp_path / "src").mkdir()
    (tmp_path / "my lib/power.fut").write_text("def power (x: f64) = x ** f64.i64 (#[param(k)] 2)")
    (tmp_path / "src/é.fut").write_text('import "../my lib/power"\r\ndef main x = power x', encoding="utf-8-sig")
    (tmp_path / "src/é.fut.tuning").write_text("k=3\n")
    monkeypatch.chdir(tmp_path / "src")
    m = arrc.load("é.fut")
    assert arrc.load("é.fut", params={"k": 4}).main(2) == 16
    (tmp_path / "my lib/power.fut").unlink()
    monkeypatch.chdir(tmp_path)
    assert m.main(2) == pickle.loads(pickle.dumps(m)).main(2) == 8 and arrc.grad(m.main)(2) == 12


def test_explain_and_profile_are_tables():
    source = "def main (xs: []f32) = f32.sum (map (\\x -> if x < 0 then 0 else x * x) xs)"
    for backend, topic in [("cpu", "fused"), ("gpu", "kernel")]:
        m = arrc.compile(source, backend=backend)
        table = arrc.explain(m)
        assert topic in {row["topic"] for row in table} and table[0]["location"] == "<string>:1"
        assert "x &lt; 0" in table._repr_html_() and "x < 0" in str(table)
        assert len(arrc.explain(arrc.grad(m.main))) > 0
        profile = arrc.profile(m.main, xs=np.ones(100_000, np.float32))
        assert profile.seconds > 0 and (len(profile.kernels) > 0) == (backend == "gpu")
        assert "seconds" in str(profile) and "<table>" in profile._repr_html_()


@pytest.mark.parametrize(("backend", "side"), [("cpu", "processor"), ("gpu", "device")])
def test_a_profile_goes_by_line(backend, side):
    source = "entry other = 1i32\nentry main (xs: []f32) =\n  f32.sum (map f32.sin xs)"
    m = arrc.compile(source, backend=backend)
    for function in [m.main, arrc.grad(m.main)]:
        places = arrc.profile(function, m.main.put(0, np.ones(100_000, np.float32))).places
        assert ("<string>:3", side) in [(row["place"].split()[0], row["side"]) for row in places]


def test_the_first_nan_is_found_in_a_derivative():
    source = "def main (xs: []f64) = f64.sqrt (f64.sum (map (\\x -> x * x) xs))"
    assert not np.isfinite(arrc.grad(arrc.compile(source).main)([0, 1e-200])).all()
    m = pickle.loads(pickle.dumps(arrc.compile(source, debug_nans=True)))
    assert m.main([0, 0]) == 0
    with pytest.raises(arrc.RunError, match="The derivative of `sqrt"):
        arrc.grad(m.main)([0, 0])


def test_the_notebooks_cell(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell()
    shell.run_cell("%load_ext arrc").raise_error()
    shell.run_cell("%%futhark\nentry double (x: i32) = #[trace(x)] (2 * x)").raise_error()
    shell.run_cell("%%futhark m --backend cpu --param k=5\ndef main (x: i64) = x * #[param(k)] 1").raise_error()
    assert shell.run_cell("double(3) + m.main(2)").result == 16
    assert "x: 6i32" in capsys.readouterr().err
    assert isinstance(shell.run_cell("%%futhark --explain\ndef main = map (+ 1i32)").result, arrc.Table)
    capsys.readouterr()
    assert isinstance(shell.run_cell("%%futhark\ndef main : i32 = true").error_in_exec, arrc.CompileError)
    shown = "".join(capsys.readouterr())
    assert "<cell>:2:18" in shown and "Traceback" not in shown


def test_the_command(tmp_path):
    (tmp_path / "p.fut").write_text(SOURCE)
    command = [sys.executable, "-m", "arrc", "run", "p.fut", "-e", "at", "[-4, 5]"]
    done = [subprocess.run([*command, own], cwd=tmp_path, capture_output=True, text=True) for own in ["0", "-1"]]
    assert [(own.returncode, own.stdout) for own in done] == [(0, "-4i32\n"), (3, "")]
    with subprocess.Popen([*command, "1", "--watch"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watcher:
        line = watcher.stdout.readline()
        watcher.kill()
    assert line == "5i32\n"


def test_it_needs_only_numpy(script):
    printed = script("""
        import sys
        before = set(sys.modules)
        import arrc
        arrc.grad(arrc.compile("def main (x: f32) = x").main)(1)
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """)
    assert {name for name in printed.split() if not name.startswith("_")} == {"arrc", "numpy"}


def test_the_stubs_have_all_that_the_native_module_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    stubs = ast.parse(Path(arrc.__file__).with_name("_native.pyi").read_text()).body
    declared = {own.name: own for own in stubs if hasattr(own, "name")}
    assert public(declared) | {"VERSION"} == public(dir(arrc._native))
    for name in public(declared):
        if isinstance(declared[name], ast.ClassDef):
            assert public(own.name for own in declared[name].body) == public(dir(getattr(arrc._native, name)))
