import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("line", "name"), [("from inner import value", "value"), ("import inner", "inner.value")]
)
def test_a_cached_kernel_notices_a_change_in_another_file(tmp_path, line, name):
    header = "from hothand._core.jit import inline, kernel\n"
    (tmp_path / "outer.py").write_text(
        header + f"{line}\n@kernel\ndef twice():\n    return 2 * {name}()\n"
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
