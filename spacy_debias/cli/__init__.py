"""The command line: arguments in, a call to the library, a result out.

Commands import the library when they run, so that `--help` does not wait for spaCy and torch.
"""

import io
import logging
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from ..about import __version__
from ..errors import DebiasError, is_from_model
from ..plain_text import printable
from . import audit, correct, neutralize, project, shortcuts, trained, training
from .wording import FlagFormatter, with_flags

OUTPUT_OPTIONS = ("output", "junit", "markdown", "html")

app = typer.Typer(
    help=f"Find a text classifier's bias and shortcuts, and correct them. v{__version__}",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _claiming_outputs(command: Callable[..., None]) -> Callable[..., None]:
    """A command checks its outputs at the start and writes them at the end, so it holds them."""

    @wraps(command)
    def run(**options: Any) -> None:
        from ..data.outputs import claiming

        with claiming(options[name] for name in OUTPUT_OPTIONS if options.get(name)):
            command(**options)

    return run


for command in (
    audit.audit,
    shortcuts.shortcuts,
    correct.correct,
    neutralize.neutralize,
    training.fit,
    trained.tune,
    training.retrain,
    training.sweep,
    trained.evaluate,
    trained.explain,
    trained.predict,
    trained.package,
):
    app.command()(_claiming_outputs(command))
for step in (project.data, project.step):
    app.command(rich_help_panel="Steps of project.yml")(step)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"spacy-debias {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Exits with 1 when an audit fails, 2 on bad input, 3 if the model fails, and 4 on a crash."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A word that the terminal cannot show must not end a run that is otherwise done.
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, handler = logging.getLogger("spacy_debias"), logging.StreamHandler()
    level = logger.level
    handler.setFormatter(FlagFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="spacy-debias")
    except (Exception, SystemExit) as error:
        if is_from_model(error):
            # The traceback is about the user's own code, so they need it.
            traceback.print_exc()
            print("Error: The model failed, so there is no result.", file=sys.stderr)
            sys.exit(3)
        if isinstance(error, SystemExit):
            raise
        # Config errors are known by name, since importing their class would import spaCy.
        if (
            not isinstance(error, DebiasError | OSError)
            and "ConfigValidation" not in type(error).__name__
        ):
            # Python would exit with 1, which a CI job would take for a failed audit.
            traceback.print_exc()
            sys.exit(4)
        print(f"Error: {printable(with_flags(str(error).strip()))}", file=sys.stderr)
        sys.exit(2)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
