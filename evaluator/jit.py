"""How kernels are compiled.

Kernels check no bounds, so only validated arrays may reach them. A kernel calls only kernels
of its own file, because Numba's cache does not notice changes in any other.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # neither the install nor the home folder is writable
        compiled.enable_caching()
    return cast(Function, compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            self.announced = True
            print("Compiling the scoring kernels. Only the first run needs this.", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Within this context, a wait for the compiler is explained on stderr."""
    with event.install_listener("numba:compile", _Announcer()):
        yield
