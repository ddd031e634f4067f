"""A textcat architecture that is run on its own, with no component around it."""

import numpy as np
from thinc.api import Model

from ..models.branch import is_costly, mask_word, run_branch, vectors_of
from ..models.tokens import Tokens
from ..models.vectors import WordVectors
from ..task import Task
from .base import Adapter


class Branch(Adapter):
    """One of the networks that a corrected model trains. It reads only tokenized texts."""

    has_mask = True

    def __init__(self, network: Model, task: Task) -> None:
        self.network, self.task = network, task
        self.mask, self.costly = mask_word(network), is_costly(network)

    @property
    def vectors(self) -> WordVectors | None:
        return vectors_of(self.network)

    def weights(self) -> bytes:
        return self.network.to_bytes()

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self.task.centre(run_branch(self.network, tokens, self.task)[0])
