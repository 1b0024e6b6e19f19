"""Starting Keras, and all that depends on its backend. No other module imports TensorFlow or JAX."""

import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib.metadata import version
from itertools import chain
from typing import Any

from data_prep.errors import PmfrError
from pmfr import hardware

PRECISIONS = ("auto", "float32", "bfloat16", "float16")
_CPU_FLAGS = "--xla_cpu_prefer_vector_width=512 --xla_cpu_scheduler_type=CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"
# Without these, XLA computes the bfloat16 products of the backward pass in float32.
_ONEDNN_FLAGS = "--xla_cpu_use_onednn=true --xla_cpu_experimental_onednn_custom_call=true"


@cache
def start() -> str:
    """Import Keras quietly, set up for speed, and return its backend's name."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # A recent GPU would multiply float32 as TF32, which has steps of 4 mm at 5 m.
    os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")
    hardware.keep_freed_memory()
    with _start_up_lines_hidden(), _without_collecting():
        import keras

        backend = str(keras.backend.backend())
        if backend == "tensorflow":
            import tensorflow as tf

            tf.get_logger().setLevel("ERROR")
            tf.config.experimental.enable_tensor_float_32_execution(False)
            _compile_once_with(f"{_CPU_FLAGS} {_ONEDNN_FLAGS}" if hardware.cpu_has_bfloat16() else _CPU_FLAGS)
    return backend


def _compile_once_with(flags: str) -> None:
    """XLA reads its flags at its first compilation. They must not reach child processes, where JAX may run."""
    import tensorflow as tf

    own = os.environ.get("XLA_FLAGS", "")
    os.environ["XLA_FLAGS"] = f"{flags} {own}".strip()
    tf.function(tf.negative, jit_compile=True, autograph=False)(tf.constant(1.0))
    os.environ["XLA_FLAGS"] = own


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The import makes a million objects that never die. Going through them again and again costs over a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


@contextmanager
def _start_up_lines_hidden() -> Iterator[None]:
    """TensorFlow's C++ side logs before it reads its log level."""
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)


@cache
def gpus() -> list[tuple[str, float]]:
    """The name and compute capability of each GPU that the backend can use."""
    if start() == "jax":
        import jax

        found = [device for device in jax.devices() if device.platform == "gpu"]
        return [(device.device_kind, float(getattr(device, "compute_capability", 0))) for device in found]
    import tensorflow as tf

    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return [(each.get("device_name", "GPU"), float(each.get("compute_capability", (0,))[0])) for each in details]


def describe() -> dict[str, Any]:
    """Versions and hardware, for records and `pmfr doctor`."""
    packages = ("pmfr", "keras", start(), "numpy")
    return {
        "versions": {"python": sys.version.split()[0]} | {name: version(name) for name in packages},
        "backend": start(),
        "hardware": ", ".join(name for name, _ in gpus()) or hardware.describe_cpu(),
    }


def resolve_precision(asked: str) -> str:
    if asked not in PRECISIONS:
        raise PmfrError(f"expected a precision among {', '.join(PRECISIONS)}, received {asked!r}")
    capability = min((each for _, each in gpus()), default=0)
    has_bfloat16 = capability >= 8 if gpus() else hardware.cpu_has_bfloat16()
    if asked == "bfloat16" and not has_bfloat16:
        raise PmfrError("this machine has no bfloat16 arithmetic; use --precision auto")
    if asked != "auto":
        return asked
    # JAX's CPU backend computes most bfloat16 products in float32, so it would only lose.
    if has_bfloat16 and (gpus() or start() == "tensorflow"):
        return "bfloat16"
    return "float16" if capability >= 7 else "float32"


@contextmanager
def precision(asked: str) -> Iterator[None]:
    """Models built inside compute in this precision. Their weights stay float32."""
    name = resolve_precision(asked)
    import keras

    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name if name == "float32" else f"mixed_{name}")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def device_count() -> int:
    """How many devices share a training step: the GPUs, or else the logical CPUs. With JAX, one."""
    if start() != "tensorflow":
        return 1
    import tensorflow as tf

    return len(tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU"))


def devices_sharing(batch_size: int) -> int:
    """As many devices as can take equal parts of a batch, which keeps the step equal to one device's."""
    return max(count for count in range(1, device_count() + 1) if batch_size % count == 0)


def on_devices(count: int) -> AbstractContextManager[Any]:
    """Models built and compiled inside share each batch between `count` devices."""
    if count == 1:
        return nullcontext()
    import tensorflow as tf

    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy(devices[:count]).scope()


def for_fit(batches: Iterator[Any]) -> Any:
    """Batches for `Model.fit`, without tf.data's autotuner: ending a fit would wait up to a minute for it to wake."""
    if start() != "tensorflow":
        return batches
    import tensorflow as tf

    first, options = next(batches), tf.data.Options()
    options.autotune.enabled = False
    shapes = tf.nest.map_structure(lambda array: tf.TensorSpec((None, *array.shape[1:]), array.dtype), first)
    dataset = tf.data.Dataset.from_generator(lambda: chain([first], batches), output_signature=shapes)
    return dataset.prefetch(1).with_options(options)


def replicas() -> int:
    """How many devices share the batch that is being computed."""
    if start() != "tensorflow":
        return 1
    import tensorflow as tf

    return int(tf.distribute.get_strategy().num_replicas_in_sync)


def mean_across_devices(value: Any) -> Any:
    """So that batch norm sees the whole batch when devices share it."""
    if replicas() > 1:
        import tensorflow as tf

        if replica := tf.distribute.get_replica_context():
            return replica.all_reduce("MEAN", value)
    return value


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Turn either backend's out-of-memory error into a line that says what to lower."""
    try:
        yield
    except Exception as error:
        text = f"{type(error).__name__} {error}".lower()
        if any(sign in text for sign in ("memoryerror", "resourceexhausted", "resource_exhausted", "out of memory")):
            raise PmfrError(f"a batch does not fit in memory; {advice}") from error
        raise
