import os
import subprocess
import sys


def test_a_cached_kernel_notices_a_change_in_another_file(tmp_path):
    header = "from hothand._core.jit import inline, kernel\n"
    (tmp_path / "outer.py").write_text(
        header + "from inner import value\n@kernel\ndef twice():\n    return 2 * value()\n"
    )
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    script = "import outer; print(outer.twice(), len(outer.twice.stats.cache_hits))"

    def run():
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    inner = header + "@inline\ndef value():\n    return {}\n"
    (tmp_path / "inner.py").write_text(inner.format(1))
    assert run() == ["2", "0"]
    assert run() == ["2", "1"]
    (tmp_path / "inner.py").write_text(inner.format(5))
    assert run() == ["10", "0"]
