"""python -m prodstream plot FILE"""

import argparse
import sys
import warnings
from pathlib import Path

from . import Error, __version__, load
from ._scan.load import SUFFIXES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m prodstream")
    parser.add_argument("--version", action="version", version=__version__)
    plot = parser.add_subparsers(dest="command", required=True).add_parser(
        "plot",
        help="draw a scan, or a run's throughput",
        description="Draws a scan's profiles and contours, or a run's throughput and bottleneck.",
    )
    plot.add_argument("file", type=Path, help="results (.h5, .csv), or a --log-format json log")
    plot.add_argument("-o", "--output", type=Path, help="a .png, .pdf or .svg [FILE.png]")
    plot.add_argument("--stream", metavar="NAME", help="which of several streams")
    plot.add_argument(
        "--parameters", nargs="+", metavar="NAME", help="which to draw [all that vary, up to 6]"
    )
    plot.add_argument("--dpi", type=int, default=120, help="a PNG's dots an inch [120]")
    return parser.parse_args()


def plot(arguments: argparse.Namespace) -> Path:
    import matplotlib.style

    from ._plot.run import draw_run
    from ._plot.scan import draw_scan

    source: Path = arguments.file
    is_results = source.suffix.lower() in SUFFIXES
    # A log keeps its suffix, so that scan.h5 and scan.log do not share a picture.
    output: Path = arguments.output or Path(
        f"{source.with_suffix('') if is_results else source}.png"
    )
    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise Error(f"the output {output} must end in .png, .pdf or .svg")
    with matplotlib.style.context(Path(__file__).parent / "_plot" / "plot.mplstyle"):
        if is_results:
            figure = draw_scan(load(source, arguments.stream), arguments.parameters)
        else:
            figure = draw_run(source, arguments.stream)
        figure.savefig(output, dpi=arguments.dpi)
    return output


def main() -> None:
    arguments = parse_arguments()
    warnings.formatwarning = lambda message, *_, **__: f"prodstream: {message}\n"
    try:
        print(plot(arguments))
    except ModuleNotFoundError as error:
        sys.exit(f"prodstream: plot needs {error.name}; install it with pip")
    except (Error, OSError, ValueError) as error:
        sys.exit(f"prodstream: {error}")


if __name__ == "__main__":
    main()
