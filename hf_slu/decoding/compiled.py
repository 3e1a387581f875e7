"""How the inner loops are compiled.

Numba renews a cached function only when its own file changes: after editing a function that one calls,
delete `__pycache__`.
"""

from numba import njit

# These loops allocate nothing, so they do without reference counts, which would take most of their time.
inner = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
entry_point = njit(_nrt=False, no_cfunc_wrapper=True, error_model="numpy", cache=True, nogil=True)
