"""How this package compiles its inner loops."""

from numba import njit

# Kernels get all their memory from the caller, so reference counting, which costs more than the
# arithmetic when arrays pass between kernels, is switched off.
kernel = njit(  # type: ignore[call-overload]
    cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True, _nrt=False
)
