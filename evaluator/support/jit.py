"""How kernels are compiled.

Kernels check no bounds, so only validated arrays may reach them. A kernel calls only kernels
of its own file, because Numba's cache does not notice changes in any other.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys


class _Stored(caching.CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        """Leaves out the callees' empty environments, each of which would import its module."""
        *rest, environments = super().reduce(compiled)
        return *rest, tuple(one for one in environments if one.consts)


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, less the import of its whole compiler before each first load.

    That import is half of a short process. Compiled code needs only the runtime. This leans on
    Numba's internals, which is why pyproject.toml caps its version.
    """

    _impl_class = _Stored

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # Numba would search every installed package for extensions, which no kernel uses.
    compiled._compilation_chain_init_hook = lambda: None
    with suppress(RuntimeError):  # neither the install nor the home folder is writable
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            self.announced = True
            print("Compiling kernels. Only the first run needs this.", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Within this context, a wait for the compiler is explained on stderr."""
    with event.install_listener("numba:compile", _Announcer()):
        yield
