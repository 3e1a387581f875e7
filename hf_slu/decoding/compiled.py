"""How the inner loops are compiled.

Numba renews a cached function only when its own file changes: after editing a function that one calls,
delete `__pycache__`.
"""

from typing import Any

from numba import njit

# These loops allocate nothing, so they do without reference counts, which would take most of their time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

# Inlining doubles the speed: a call would pass each field of each array in the tables on its own.
inner: Any = njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)  # type: ignore[call-overload]
entry_point: Any = njit(**_OPTIONS, cache=True, nogil=True)
