"""The subcommands and their flags. Each imports only what it needs, so that it starts quickly."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from coatcheck.errors import CoatcheckError, ConfigurationError
from coatcheck_proxy.cli import evaluate, scan
from coatcheck_proxy.cli import run as run_command
from coatcheck_proxy.settings import Settings, load_settings
from coatcheck_proxy.settings.profiles import DEFAULT
from coatcheck_proxy.telemetry.logs import configure_logging

FAILED = 2


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"coatcheck {version('coatcheck')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coatcheck", description="A privacy proxy for OpenAI-compatible APIs."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, configurable: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        if configurable:
            added.add_argument("--config", type=Path, metavar="FILE", help="a YAML configuration")
        return added

    serve = command("serve", "Run the proxy.")
    demo = command("demo", "Watch the proxy work, before a scripted model. Needs no key.", configurable=False)
    for server in (serve, demo):
        server.add_argument("--host", metavar="H", help="the address to listen on (127.0.0.1)")
        server.add_argument("--port", type=int, metavar="N", help="the port to listen on (8787)")
    serve.add_argument("--upstream", metavar="URL", help="the provider's base URL (OpenAI's)")
    scanning = command("scan", "Show what the model would see of a text or document.")
    scan.add_arguments(scanning)
    run_command.add_arguments(command("run", "Run a coding agent, or any command, behind a private proxy."))
    check = command("check", "Validate a configuration and print its policy, without secrets.")
    for with_policy in (serve, check):
        with_policy.add_argument(
            "--preset", action="append", choices=["coding-agents"], help="a ready-made tool policy"
        )
    evaluating = command("eval", "Measure recall and precision on labelled JSON Lines.")
    evaluate.add_arguments(evaluating)
    for with_profile in (scanning, check, evaluating):
        with_profile.add_argument("--profile", metavar="NAME", help="one of the configuration's profiles")
    return parser


def _flags(args: argparse.Namespace) -> dict[str, Any]:
    flags: dict[str, Any] = {}
    for flag, section, key in (
        ("host", "server", "host"),
        ("port", "server", "port"),
        ("upstream", "upstream", "base_url"),
        ("preset", "tools", "presets"),
    ):
        if (value := getattr(args, flag, None)) is not None:
            flags.setdefault(section, {})[key] = value
    return flags


def _dispatch(args: argparse.Namespace, settings: Settings) -> int:
    if args.command == "serve":
        from coatcheck_proxy.serving.serve import serve

        serve(settings, partial(load_settings, args.config, _flags(args)))
        return 0
    if args.command == "run":
        return run_command.run(args, settings)
    if args.profile not in (None, DEFAULT, *settings.profiles):
        raise ConfigurationError(
            f"There is no such profile; choose from {', '.join([DEFAULT, *settings.profiles])}."
        )
    if args.command == "check":
        from coatcheck_proxy.cli.check import run as check

        return check(args, settings)
    from coatcheck_proxy.assembly.engine import build_engine

    engine = build_engine(settings.as_profile(args.profile or DEFAULT))
    if args.command == "scan":
        return scan.run(args, engine, settings.documents)
    return evaluate.run(args, engine)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns the exit status."""
    args = _parser().parse_args(argv)
    try:
        if args.command == "demo":
            from coatcheck_proxy.cli import demo

            return demo.run(_flags(args))
        settings = load_settings(args.config, _flags(args))
        configure_logging(settings.server.log_level)
        try:
            return _dispatch(args, settings)
        except ConfigurationError as error:
            raise ConfigurationError(
                f"{args.config}: {error.message}" if args.config else error.message
            ) from None
    except CoatcheckError as error:
        print(f"coatcheck: {error.message}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Without this, Python complains as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
