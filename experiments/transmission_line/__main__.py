"""Run all of the transmission-line paper's scripts."""

import inspect
from importlib import import_module

from experiments.command import command, run_script
from experiments.study import Study
from experiments.transmission_line import SCRIPTS
from experiments.transmission_line.shared import FineTuning, ModelNet


def main(study: Study, modelnet: ModelNet = None) -> None:
    for name in SCRIPTS:
        script = import_module(f"experiments.transmission_line.{name}").main
        own = {"modelnet": modelnet} if "modelnet" in inspect.signature(script).parameters else {}
        data = FineTuning.of(study, modelnet).modelnet if name == "table1_modelnet" else study.data
        run_script(script, study, data, **own)


if __name__ == "__main__":
    command(main, main)
