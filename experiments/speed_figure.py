"""Accuracy against speed."""

from matplotlib.figure import Figure

from experiments.records import Result
from pmfr.plots import PALETTE


def speed_figure(networks: dict[str, tuple[float, Result]]) -> Figure:
    """From each network's points a second and its result. Bars are standard deviations over seeds."""
    figure = Figure((9, 5.6), layout="constrained")
    axes = figure.subplots()
    for (name, (speed, result)), colour in zip(networks.items(), PALETTE.split(), strict=False):
        miou = result.mean("miou")
        label = f"{name}, {result.records[0]['parameters'] / 1e6:.2f} M weights"
        axes.errorbar(speed / 1000, miou.value or 0, miou.spread, fmt="o", ms=9, capsize=4, color=colour, label=label)
    axes.set(xscale="log", xlabel="thousand points a second, from array to labels", ylabel="test mIoU (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:.0e}"[0] in "235" else "")
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
