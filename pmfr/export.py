"""A model as ONNX, with what a caller needs to feed it."""

import json
from importlib.util import find_spec
from pathlib import Path

from data_prep.errors import PmfrError
from data_prep.files import atomic, check_output
from pmfr.model_file import FORMAT_VERSION, ModelFile
from pmfr.predictor import Predictor


def export_onnx(model: str | Path, out: Path, overwrite: bool = False) -> None:
    """The graph is in float32 and takes one sample. Its metadata holds the classes and the sampler, as JSON."""
    if out.suffix.lower() != ".onnx":
        raise PmfrError(f"{out}: expected a name that ends in .onnx")
    if not (find_spec("onnx") and find_spec("tf2onnx")):
        raise PmfrError("export needs the onnx extra: pip install onnx tf2onnx")
    file = ModelFile(model, labels_objects=None)
    check_output(out, overwrite, [file.path])
    predictor = Predictor.load(model, "float32")

    import keras
    import onnx

    inputs = [keras.InputSpec(each.dtype, (1, *each.shape[1:]), name=each.name) for each in predictor.model.inputs]
    sampler = type(predictor.sampler)
    facts = {
        "format_version": FORMAT_VERSION,
        "model": file.config["model"],
        "classes": predictor.classes.to_dict()["classes"],
        "sampler": f"{sampler.__module__}.{sampler.__name__}",
        "recipe": file.metadata["sampler"],
    }
    with atomic(out) as draft:
        predictor.model.export(str(draft), "onnx", False, [inputs] if len(inputs) > 1 else inputs)
        graph = onnx.load(draft)
        onnx.helper.set_model_props(graph, {"pmfr": json.dumps(facts)})
        onnx.save(graph, draft)
