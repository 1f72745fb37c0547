"""`python -m training fit` trains and calibrates a detector; `additions` makes extra clips for it."""

import argparse
import sys
from pathlib import Path

from earwitness.errors import InputError
from training.corpus import Corpus
from training.recipe import Recipe
from training.run import train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    fit = commands.add_parser("fit", help="train and calibrate; run it again to resume")
    fit.add_argument("recipe", type=Path)
    fit.add_argument("folder", type=Path, help="where the trained detector goes")
    fit.add_argument("--train", type=Path, nargs="+", required=True, metavar="MANIFEST")
    fit.add_argument("--dev", type=Path, required=True, metavar="MANIFEST")
    fit.add_argument("--rooms", type=Path, nargs="+", default=[], metavar="DIR", help="impulse responses")
    fit.add_argument(
        "--noise", type=Path, nargs="+", default=[], metavar="DIR_OR_MANIFEST", help="sound that is not speech"
    )
    fit.add_argument("--cache", type=Path, default=Path("runs/cache"), metavar="DIR", help="default: %(default)s")
    additions = commands.add_parser(
        "additions", help="write losslessly stored clips of both classes, and their manifest"
    )
    additions.add_argument("folder", type=Path)
    additions.add_argument("--asvspoof", type=Path, metavar="DIR", help="ASVspoof 2019 LA, of which train is used")
    additions.add_argument("--kokoro-voices", type=Path, metavar="DIR", help="the voices folder of npm's kokoro-js")
    args = parser.parse_args()
    try:
        if args.command == "fit":
            recipe = Recipe.read(args.recipe)
            corpus = Corpus(args.train, args.rooms, args.noise, args.cache, all_scored=recipe.subject == "sound")
            train(recipe, corpus, args.dev, args.folder)
        else:
            from training.additions import write_additions

            print(write_additions(args.folder, args.asvspoof, args.kokoro_voices))
    except (InputError, OSError) as error:
        sys.exit(f"training: {error}")


if __name__ == "__main__":
    main()
