"""Builds a wheel of a pipeline, and one of this plugin for it to depend on."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from ..adapters.loading import load_pipeline
from ..adapters.scikit import ScikitClassifier
from ..data.outputs import refuse_existing, replacing
from ..errors import DebiasError
from ..pipeline.assembly import last_of
from ..pipeline.external import ExternalTextcat
from ..pipeline.safe_io import with_safe_io
from ..progress import logger
from ..storage import NOTICE

SOURCES_FILE = "LICENSES_SOURCES"


def build_wheels(
    pipeline: str, output: Path, name: str, version: str, code: Path | None, overwrite: bool
) -> list[Path]:
    """The plugin's wheel, where its source is known, and then the pipeline's."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise DebiasError(f"The name {name!r} must be lower-case letters, digits and underscores.")
    if find_spec("build") is None:
        raise DebiasError("Packaging needs the build package: pip install build")
    nlp = with_safe_io(load_pipeline(pipeline))
    refuse_existing(output.glob(f"{nlp.lang}_{name}-{version}-*.whl"), overwrite)
    # spaCy works requirements out from registered names, and cannot see what those use in turn.
    if "spacy_debias.Transformer" in nlp.config.to_str():
        nlp.meta["requirements"] = [*nlp.meta.get("requirements", []), "spacy-transformers>=2.0"]
    # A fitted scikit-learn model is not promised to work in any other release.
    if (external := last_of(nlp, ExternalTextcat)) and isinstance(
        external.adapter, ScikitClassifier
    ):
        release = ".".join(distribution("scikit-learn").version.split(".")[:2])
        needed = [f"scikit-learn=={release}.*", *["pandas"] * bool(external.adapter.layout)]
        nlp.meta["requirements"] = [*nlp.meta.get("requirements", []), *needed]
    with tempfile.TemporaryDirectory() as scratch:
        saved, built = Path(scratch, "pipeline"), Path(scratch, "built")
        nlp.to_disk(saved)
        # `spacy package` puts a file of this name among the wheel's licences.
        earlier = Path(nlp.path or saved, SOURCES_FILE)
        notices = [file.read_bytes() for file in (earlier, NOTICE) if file.is_file()]
        (saved / SOURCES_FILE).write_bytes(b"\n\n".join(notices))
        built.mkdir()
        options = ["--name", name, "--version", version, "--build", "wheel"]
        _run(
            "spacy",
            "package",
            str(saved),
            str(built),
            *options,
            *(["--code", str(code)] if code else []),
        )
        if source := _plugin_source():
            _run("pip", "wheel", "--no-deps", "--wheel-dir", str(built), source)
        wheels = [*built.glob("*.whl"), *built.glob("*/dist/*.whl")]
        for wheel in wheels:
            with replacing(output / wheel.name) as copy:
                shutil.copy(wheel, copy)
        return [output / wheel.name for wheel in wheels]


def _plugin_source() -> str | None:
    """Where pip got this plugin, if that was a folder, a file or a repository."""
    # A checkout's egg-info folder hides the installed metadata, so a checkout is looked for first.
    checkout = Path(__file__).parents[2]
    if (checkout / "setup.cfg").is_file() and (checkout / "project.yml").is_file():
        return str(checkout)
    origin = json.loads(distribution("spacy-debias").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return origin.get("url")


def _run(module: str, *arguments: str) -> None:
    logger.info("Running %s %s.", module, arguments[0])
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments], capture_output=True, text=True
    )
    if done.returncode:
        raise DebiasError(
            f"`{module} {arguments[0]}` failed:\n{(done.stdout + done.stderr)[-1500:]}"
        )
