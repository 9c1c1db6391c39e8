"""What the service's commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from store.settings import Settings


class CommandError(Exception):
    """A command cannot go on, for a reason that the operator can mend."""


def define(parser: argparse.ArgumentParser, action: "Callable[[argparse.Namespace, Settings], None]") -> None:
    """Have the parser run `action` with the settings, and turn its refusals into messages."""
    parser.add_argument(
        "--data-dir",
        type=Path,
        metavar="DIR",
        help="where the service keeps its data (default: MESOFORGE_DATA_DIR, or ~/.local/share/mesoforge)",
    )

    def run(arguments: argparse.Namespace) -> int:
        from pydantic import ValidationError

        from store.errors import OUTAGES, StoreError
        from store.settings import PREFIX, Settings

        try:
            settings = Settings(data_dir=arguments.data_dir) if arguments.data_dir else Settings()
        except ValidationError as error:
            return _refuse(
                "; ".join(f"{PREFIX}{item['loc'][0]}".upper() + f": {item['msg']}" for item in error.errors())
            )
        try:
            action(arguments, settings)
        except (CommandError, StoreError, OSError) as error:
            return _refuse(str(error))
        except OUTAGES as error:
            return _refuse(f"The database or the file store cannot be used: {getattr(error, 'orig', error)}")
        return 0

    parser.set_defaults(run=run)


def _refuse(message: str) -> int:
    print(f"mesoforge: {message}", file=sys.stderr)
    return 1
