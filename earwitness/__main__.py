from earwitness.cli import run

raise SystemExit(run())
