"""Gives a branch the architecture and weights of a trained classifier, leaving that unchanged."""

from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..adapters.components import component_named, listened_to, listeners

# Layer attributes that come from a config, and that copied weights must not overrule.
SETTINGS = ("multi_label", "source", "name", "widths", "frozen", "ngram_size")


def standalone_config(nlp: Language, name: str) -> dict[str, Any]:
    """A classifier's model config, with its own copy of each encoder that it listens to."""
    components = nlp.config.interpolate()["components"]
    sources = [listened_to(nlp, node) for node in listeners(component_named(nlp, name).model)]

    def inline(block: Any) -> Any:
        if not isinstance(block, dict):
            return block
        if "Listener" not in block.get("@architectures", ""):
            return {key: inline(value) for key, value in block.items()}
        source = block["upstream"] if block.get("upstream") in components else sources[0]
        encoder = dict(components[source]["model"])
        adapt = component_named(nlp, source).model.attrs.get("replace_listener_cfg")
        return adapt(encoder, block) if adapt else encoder

    return inline(components[name]["model"])


def copy_weights(nlp: Language, source: Model, target: Model) -> bool:
    """Load the source's weights into the target. False if their architectures differ."""
    swaps = []
    for listener in listeners(source):
        encoder = component_named(nlp, listened_to(nlp, listener)).model
        adapt = encoder.attrs.get("replace_listener")
        swaps.append((listener, adapt(encoder) if adapt else encoder))
    # Only a model's own serialisation covers every kind of layer, so the encoders stand in for
    # their listeners while it runs.
    try:
        for listener, encoder in swaps:
            source.replace_node(listener, encoder)
        if not _alike(source, target):
            return False
        target.from_bytes(source.to_bytes())
        return True
    finally:
        for listener, encoder in swaps:
            source.replace_node(encoder, listener)


def _alike(source: Model, target: Model) -> bool:
    """The same layers, and no size or setting in which the configs disagree."""
    old, new = list(source.walk()), list(target.walk())
    return len(old) == len(new) and all(
        a.param_names == b.param_names
        and (bool(a.layers) or a.name == b.name)
        and all(a.maybe_get_dim(d) == b.get_dim(d) for d in b.dim_names if b.has_dim(d))
        and all(a.attrs.get(key) == b.attrs.get(key) for key in SETTINGS)
        for a, b in zip(old, new)
    )
