"""`nnrw toy`."""

import argparse

from nnrw_toy import paper

from nnrw.cli.options import add_generation, whole_number
from nnrw.cli.points import add_set
from nnrw.inputs.couplings import ALPHAS, SCALE
from nnrw.inputs.parameters import named_values
from nnrw.toy.toy import CUTOFF, FILES, Toy

VARIATIONS = {"paper": paper.VARIATIONS, "grid": paper.GRID, "none": ()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_generation(parser)
    parser.add_argument(
        "--variations",
        choices=VARIATIONS,
        help="the paper's 20, its 10 x 6 grid, or none (default: paper; none for a new nominal)",
    )
    parser.add_argument("--alphas", type=float, metavar="A", help="nominal alphaS(mZ)")
    parser.add_argument("--scale", type=float, metavar="S", help="nominal factor on mu^2")
    add_set(parser, "nominal alphas, scale, or cutoff (t_IR in GeV^2, default: 1)")
    parser.add_argument("--lhapdf", metavar="SET", help="take alphaS from an installed LHAPDF set")
    parser.add_argument(
        "--files",
        type=whole_number(1),
        default=FILES,
        metavar="N",
        help=f"independent YODA files to share the events over (default: {FILES})",
    )


def run(args: argparse.Namespace) -> None:
    known = {parameter.name: parameter for parameter in (ALPHAS, SCALE, CUTOFF)}
    given = named_values(known, [(ALPHAS.name, args.alphas), (SCALE.name, args.scale), *args.set])
    point = {known[name].key: value for name, value in given.items()}
    variations = VARIATIONS[args.variations or ("none" if point else "paper")]
    toy = Toy(variations, lhapdf_set=args.lhapdf, **point)
    toy.write(args.output, args.events, args.seed, args.files, args.jobs)
    print(f"{args.output}: {args.events} events, {len(toy.couplings().variations)} variations")
