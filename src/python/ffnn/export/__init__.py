"""ffnn_export: a model as ONNX."""

from pathlib import Path

from ffnn.tools import files
from ffnn.tools.command import Command, Option
from ffnn.tools.errors import Refusal

TYPES = ("auto", "float32", "float64")


def run(operands: list[str], given: dict[str, str]) -> None:
    from ffnn.export import convert, model

    if len(operands) > 1 or "output" not in given:
        raise Refusal(f"name one model and the output, as in: {COMMAND.examples[0]}")
    chosen = given.get("type", "auto")
    if chosen not in TYPES:
        raise Refusal(f"--type is one of {', '.join(TYPES)}, not '{chosen}'")
    source, output = files.locate_model(Path(operands[0])), Path(given["output"])
    files.check_output(output, [source, *(source.with_name(name) for name in files.RUN_FILES)])
    loaded = model.load(source)
    delicate = convert.needing_float64(loaded)
    if chosen == "auto":
        chosen = "float64" if delicate else "float32"
    files.write(output, convert.to_onnx(loaded, chosen))
    print(f"Wrote {output}: rows [batch, {len(loaded.input_names)}] to "
          f"outputs{' and std' if loaded.error_bars else ''} [batch, {len(loaded.labels)}], "
          f"in {chosen}.")
    if loaded.error_bars and not loaded.error_bars.scaled:
        print("Note: the error bars were not scaled on held-out rows, and may be far too narrow.")
    if delicate:
        print(f"Note: float32 {'loses' if chosen == 'float32' else 'would lose'} digits that "
              f"matter in {', '.join(delicate[:5])}{', ...' if delicate[5:] else '.'}")


COMMAND = Command(
    name="ffnn_export",
    usage="MODEL -o FILE.onnx [options]",
    about="Write a model as ONNX, with its featuriser and the scaling of its targets.\n\n"
          "MODEL is a model file, a checkpoint or a run folder. The graph takes raw rows, as\n"
          "libffnn does, and gives probabilities or values in the targets' units. Its metadata\n"
          "has the names of the inputs and outputs, and the codes of the categories. A model\n"
          "with error bars has a second output, std.",
    options=(Option("output", "FILE", "The ONNX file to write.", "o"),
             Option("type", "TYPE", "Of the rows and the outputs: float32, float64 or auto. The "
                    "default, auto, is float32 unless that would lose digits that matter, as it "
                    "does in dates.")),
    examples=("ffnn_export ffnn-run -o model.onnx",
              "ffnn_export ffnn-run/model.h5 -o model.onnx --type float64"),
    packages=("numpy", "onnx"),
    run=run,
)
