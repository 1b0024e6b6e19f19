"""`pmfr export`."""

from pathlib import Path
from typing import Annotated

import typer

from pmfr.cli.shell import (
    Overwrite,
)


def export(
    model: Annotated[Path, typer.Argument(help="A .keras file, a run folder, or `packaged`.")],
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a model as ONNX, with its classes and sampling recipe as metadata."""
    from pmfr.export import export_onnx

    export_onnx(model, out, overwrite)
    print(out)
