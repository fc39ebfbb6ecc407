"""Opens ONNX models the same way everywhere."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import onnxruntime


def open_session(path: Path) -> "onnxruntime.InferenceSession":
    """A session that runs on the calling thread alone; callers run one clip a thread, which scales best.

    Left alone, ONNX Runtime sizes its pools from the host and not from the container's allowance.
    """
    import onnxruntime  # here, because the crawler uses this package without it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # clips differ in length, so a pattern is never used twice
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
