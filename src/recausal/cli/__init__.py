"""The `recausal` command. Subcommands are imported after the arguments are parsed, so that `--help` is fast."""

import io
import os
import sys
from collections.abc import Sequence

from recausal.cli.arguments import build_argument_parser
from recausal.runtime.errors import INTERRUPTED_MESSAGE, InputError, convert_memory_errors
from recausal.runtime.progress import display_progress_bar
lazy from recausal.cli import commands


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line in `arguments`, and return the exit status: 0, 2 for invalid input, or 130 for Ctrl-C."""
    options = build_argument_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A column name may not be encodable for the terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    show_progress = options.command == "discover" and not options.quiet
    try:
        with display_progress_bar(show_progress), convert_memory_errors():
            summary = commands.COMMAND_HANDLERS[options.command](options)
        print(summary, flush=True)
    except BrokenPipeError:  # A consumer such as `head` closed the pipe. All files are already written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes stdout again at exit.
    except InputError as error:
        print(f"recausal: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(INTERRUPTED_MESSAGE, file=sys.stderr)
        return 130
    return 0
