"""The C library's structs and functions, from binding/ and formats/frame/frame.h."""

import ctypes
import enum
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("libffnn_python.so")
BAD_INPUT = 2

Said = enum.IntEnum("Said", ["ERROR", "WARNING", "NOTE", "PROGRESS", "RESULT"], start=0)
Kind = enum.IntEnum("Kind", ["NUMBERS", "BOOLEANS", "DATES", "TEXT"], start=0)
ELEMENTS = ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")

Hear = ctypes.CFUNCTYPE(None, c_int, c_void_p, c_size_t, c_double)
Fetch = ctypes.CFUNCTYPE(c_int, c_size_t)


class Call(ctypes.Structure):
    _fields_ = [("hear", Hear), ("threads", c_size_t), ("stops", c_bool),
                ("wants_progress", c_bool), ("shown_at", c_double)]


class Column(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("obstacle", c_char_p), ("kind", c_int), ("type", c_int),
                ("values", c_void_p), ("width", c_size_t), ("row_stride", c_size_t),
                ("value_stride", c_size_t), ("texts", c_char_p), ("starts", c_void_p),
                ("text_count", c_size_t), ("is_categorical", c_bool)]


class Frame(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("columns", POINTER(Column)), ("count", c_size_t),
                ("rows", c_size_t), ("is_arrays", c_bool), ("held_begin", c_size_t),
                ("held_end", c_size_t), ("fetch", Fetch), ("gives_cells", c_bool)]


library = ctypes.CDLL(str(PATH))  # whose calls release the interpreter's lock


def declare(name: str, result: Any, *arguments: Any) -> Any:
    function = library[f"ffnn_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


CALL, FRAME, MODEL, DOUBLES = POINTER(Call), POINTER(Frame), c_void_p, c_void_p

threads = declare("python_threads", c_size_t)
keywords = declare("python_keywords", c_int, CALL)
fit = declare("python_fit", c_int, CALL, c_char_p, FRAME, FRAME, FRAME, c_char_p, c_size_t)
prepare = declare("python_prepare", c_int, CALL, c_char_p, FRAME, c_char_p, c_char_p)
load = declare("python_load", c_int, CALL, c_char_p, c_size_t, c_char_p, POINTER(MODEL))
few_rows = declare("python_few_rows", c_size_t, MODEL)
predict_few, predict_std_few, jacobian_few = (
    declare(f"python_{name}_few", c_bool, MODEL, c_char_p, c_size_t, POINTER(c_double))
    for name in ("predict", "predict_std", "jacobian"))
check_output = declare("python_check_output", c_int, CALL, c_char_p)
predict = declare("python_predict", c_int, CALL, MODEL, FRAME, DOUBLES, DOUBLES)
jacobian = declare("python_jacobian", c_int, CALL, MODEL, FRAME, DOUBLES)
classes = declare("python_classes", c_int, CALL, MODEL, FRAME, DOUBLES)
info = declare("model_info", c_int, MODEL, c_char_p, c_size_t, POINTER(c_size_t))
input_count = declare("model_inputs", c_size_t, MODEL)
input_name = declare("model_input_name", c_char_p, MODEL, c_size_t)
free = declare("model_free", None, MODEL)
