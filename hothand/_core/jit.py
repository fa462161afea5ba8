"""Compile kernels with numba, and keep the machine code between sessions.

numba's own cache watches only the file that defines a kernel, so it serves stale code once a
function imported from another file changes. Here each module's cache folder is named after the
source of every compiled function that the module can see. The folder is in the user's cache, so
a read-only install works too.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.dispatcher import Dispatcher

F = TypeVar("F", bound=Callable[..., Any])


def _sources(function: Callable[..., Any], found: set[str]) -> set[str]:
    """Collect the files of `function` and of the compiled functions within its reach."""
    if function.__code__.co_filename not in found:
        found.add(function.__code__.co_filename)
        for value in list(function.__globals__.values()):
            for member in list(vars(value).values()) if isinstance(value, ModuleType) else [value]:
                if isinstance(member, Dispatcher):
                    _sources(member.py_func, found)
    return found


def _compile(function: F, **options: Any) -> F:
    # "contract" allows fused multiply-adds and nothing else: NaN and infinity keep their meaning.
    options |= {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(nogil=True, **options)(function)
    if isinstance(compiled, Dispatcher):  # It is not under NUMBA_DISABLE_JIT.
        files = sorted(_sources(function, {__file__}))
        digest = hashlib.sha256(b"".join(Path(name).read_bytes() for name in files)).hexdigest()
        config: Any = numba.config
        default = config.CACHE_DIR
        root = Path(default or platformdirs.user_cache_path("hothand") / "kernels")
        config.CACHE_DIR = str(root / digest[:16])
        with suppress(RuntimeError):  # With nowhere to write, each session compiles afresh.
            compiled.enable_caching()
        config.CACHE_DIR = default
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile a loop over arrays. It releases the GIL, so threads can run it side by side."""
    return _compile(function)


def inline(function: F) -> F:
    """Compile a small function into each of its callers, so that their loops can vectorise."""
    return _compile(function, forceinline=True)
