"""What all Numba kernels share: their decorators and software prefetching.

Kernels check no bounds. They cast array indices to `uint64`, which spares Numba its check for a negative
index.
"""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from ilk.arrays import IntArray

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inline_kernel = njit(forceinline=True, fastmath=True, error_model="numpy")  # a helper of other kernels

PREFETCH_DISTANCE = 10  # loop iterations
_ENTRIES_PER_CACHE_LINE = 32
_MAX_PREFETCHED_ENTRIES = 8 * _ENTRIES_PER_CACHE_LINE  # the hardware prefetcher follows a longer row

# The last three arguments of `llvm.prefetch`: for reading, with the highest locality, into the data cache.
_PREFETCH_OPTIONS = (0, 3, 1)


def _define_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Return the signature and code generator of `prefetch`, as `numba.extending.intrinsic` expects."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array_value, index_value = arguments
        data = context.make_array(signature.args[0])(context, builder, array_value).data
        address = builder.bitcast(builder.gep(data, [index_value]), ir.IntType(8).as_pointer())
        call_arguments = [address, *map(ir.IntType(32), _PREFETCH_OPTIONS)]
        function_type = ir.FunctionType(ir.VoidType(), [argument.type for argument in call_arguments])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, call_arguments)

    return types.void(array, types.intp), generate_code


# prefetch(array, index) hints that `array[index]` will be read. It reads nothing, so any index is safe.
prefetch: Any = intrinsic(_define_prefetch)


@inline_kernel
def prefetch_rows(offsets: IntArray, entries: IntArray, row_ids: IntArray, loop_index: int) -> None:
    """Prefetch upcoming sparse rows for a loop over `row_ids` that has reached `loop_index`.

    The rows are scattered in memory, and a cache miss takes longer than processing a row.
    """
    last_index = len(row_ids) - 1
    prefetch(offsets, row_ids[min(loop_index + 2 * PREFETCH_DISTANCE, last_index)])
    row_id = row_ids[min(loop_index + PREFETCH_DISTANCE, last_index)]
    end = min(offsets[row_id + 1], offsets[row_id] + _MAX_PREFETCHED_ENTRIES)
    for position in range(offsets[row_id], end + _ENTRIES_PER_CACHE_LINE, _ENTRIES_PER_CACHE_LINE):
        prefetch(entries, position)
