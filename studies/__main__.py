"""Studies that set the shipped detectors beside their rivals. Run one again after a kill and it resumes."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from earwitness import Detector, InputError
from earwitness.manifest import Clip, read_manifest
from studies import accents, accents_report, accuracy, channels, channels_report, sound, sound_report
from studies.bench import RECIPES, Bench, read_recipe
from studies.report import Sections, write_tables
from training.corpus import Corpus
from training.layouts import read_split

SPLITS = ("train", "dev", "test")

Study = Callable[[argparse.Namespace, Bench], Sections]


def _splits(args: argparse.Namespace) -> tuple[list[Clip], list[Clip], list[Clip]]:
    train, dev, test = parts = [read_split(vars(args)[split], split) for split in SPLITS]
    for split, clips in zip(SPLITS, parts, strict=True):
        if len({clip.fake for clip in clips}) < 2:
            raise InputError(f"{vars(args)[split]}: the {split} clips must be of both classes")
    return train, dev, test


def _accuracy(args: argparse.Namespace, bench: Bench) -> Sections:
    return accuracy.Accuracy(bench, *_splits(args)).sections()


def _channels(args: argparse.Namespace, bench: Bench) -> Sections:
    recipe = read_recipe(channels.ChannelRecipe, args.recipe)
    recipe = replace(recipe, backbones=args.backbone or recipe.backbones)
    ours = Corpus([args.train, *args.additions], args.rooms, args.noise, args.cache)
    channels.ChannelStudy(bench, recipe, *_splits(args), ours).run()
    return channels_report.report(bench.out)


def _accents(args: argparse.Namespace, bench: Bench) -> Sections:
    recipe = read_recipe(accents.AccentRecipe, args.recipe)
    accents.AccentStudy(bench, recipe, [clip for path in args.manifests for clip in read_manifest(path)]).run()
    return accents_report.report(bench.out, recipe)


def _sound(args: argparse.Namespace, bench: Bench) -> Sections:
    recipe = read_recipe(sound.SoundRecipe, args.recipe)
    recipe = replace(recipe, encoder=args.encoder or recipe.encoder, vocoders=args.vocoder or recipe.vocoders)
    sound.SoundStudy(bench, recipe, *_splits(args)).run()
    return sound_report.report(bench.out)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m studies", description=__doc__)
    studies = parser.add_subparsers(dest="name", required=True)

    def study(name: str, run: Study, purpose: str, splits: Sequence[str] = SPLITS) -> argparse.ArgumentParser:
        added = studies.add_parser(name, help=purpose, description=purpose)
        for split in splits:
            added.add_argument(f"--{split}", type=Path, required=True, metavar="CORPUS", help="a manifest or folder")
        if (recipe := RECIPES / f"{name}.toml").exists():
            added.add_argument("--recipe", type=Path, default=recipe, metavar="FILE", help=f"default: {recipe.name}")
        added.add_argument("--model", default="sound" if name == "sound" else "speech", metavar="NAME_OR_DIR")
        for option, default in (("--out", Path("runs/studies", name)), ("--cache", Path("runs/cache"))):
            added.add_argument(option, type=Path, default=default, metavar="DIR", help="default: %(default)s")
        added.set_defaults(run=run)
        return added

    study("accuracy", _accuracy, "how often the detector is right, by kind of clip, length and channel")
    layers = study("channels", _channels, "which frozen layer survives the phone line")
    layers.add_argument("--backbone", nargs="+", metavar="NAME_OR_DIR", help="default: the recipe's")
    for option in ("--additions", "--rooms", "--noise"):
        layers.add_argument(option, type=Path, nargs="+", default=[], metavar="PATH", help="as the model was fitted")
    cells = study("accents", _accents, "whether the harms of accent and codec add up", ())
    cells.add_argument("manifests", type=Path, nargs="+", metavar="MANIFEST", help="with corpus, speaker and accent")
    ablations = study("sound", _sound, "BEAT2AASIST and its ablations, on environmental sound")
    ablations.add_argument("--encoder", metavar="NAME_OR_PATH", help="default: the recipe's")
    ablations.add_argument("--vocoder", nargs="+", metavar="KIND=PATH", help="default: the recipe's")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    try:
        bench = Bench(Detector(args.model, threads=1), args.cache / "studies", args.out)
        args.out.mkdir(parents=True, exist_ok=True)
        print(write_tables(args.run(args, bench), args.out))
    except (InputError, OSError) as error:
        sys.exit(f"studies: {error}")


if __name__ == "__main__":
    main()
