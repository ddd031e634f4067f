"""A function that gives each text one label and no scores, as a prompt does."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..data.labels import label_key
from ..errors import DebiasError
from ..task import Task
from ..user_code import Function, reference_to
from .base import Adapter
from .calling import REFUSED, Caller
from .outputs import answers_in, call

# With more different answers than this, the function is writing free text.
MAX_FOUND_LABELS = 100
# It stands beside the only label that is known, since a task needs two.
OTHER = "anything else"
# The label of a text that the model refuses, or leaves blank.
NO_ANSWER = "(no answer)"


class LabelsGrew(DebiasError):
    """The function gave a label that was not known. Work that counted on the old ones must restart.

    That costs no call, since the classifier remembers its answers.
    """


class LabelClassifier(Adapter):
    """Its label scores 1, and the others 0. Unless `names` lists them, they are learned as it runs.

    `answered` has what the function has said so far, by text.
    """

    costly = True
    # The scikit-learn model that the function calls, if the user gave one.
    estimator: Any = None

    def __init__(
        self,
        function: Function,
        answered: Mapping[str, Any],
        names: Sequence[Any] | None,
        caller: Caller,
    ) -> None:
        self.function, self.name, self.caller = function, reference_to(function), caller
        self.answered = {text: self._label(answer) for text, answer in answered.items()}
        self._names: dict[str, str] = {}
        self.is_closed = False
        self.expect(map(str, () if names is None else names))
        if names is not None and len(self._names) != len(names):
            raise DebiasError(
                f"Two labels of {self.name} have one name. Give `label_names` that differ."
            )
        self.is_closed, self._found = names is not None, 0
        self._learn(self.answered.values())

    def expect(self, labels: Iterable[str]) -> None:
        """Take in labels that the function may give, though it has not yet."""
        for label in () if self.is_closed else labels:
            self._names.setdefault(label_key(label), label)
        known = tuple(self._names.values())
        self.task = Task(known if len(known) > 1 else (*known, OTHER))

    @property
    def known_labels(self) -> list[str]:
        return list(self._names.values())

    def weights(self) -> Any:
        return super().weights() if self.estimator is None else (self.estimator, self.known_labels)

    def probed(self) -> dict[str, np.ndarray]:
        return dict(zip(self.answered, self._scores(list(self.answered))))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        new = [text for text in texts if text not in self.answered]

        def ask(places: list[int]) -> list[str]:
            output = call(self.function, [new[i] for i in places])
            return list(map(self._label, answers_in(output, len(places), self.name)))

        answers = [NO_ANSWER if one is REFUSED else one for one in self.caller(new, ask, "label")]
        self.answered |= zip(new, answers)
        if self._learn(answers):
            raise LabelsGrew(f"{self.name} gave a new label. List them all in `label_names`.")
        return self._scores(texts)

    def _label(self, answer: Any) -> str:
        if not isinstance(answer, str):
            raise DebiasError(
                f"{self.name} gave a label for some texts, and {answer!r:.80} for another. Return "
                "a string for every text."
            )
        return answer.strip() or NO_ANSWER

    def _learn(self, answers: Iterable[str]) -> bool:
        """Whether any of them is new. The more frequent ones are listed first."""
        counts = Counter(answer for answer in answers if label_key(answer) not in self._names)
        self._found += len(set(map(label_key, counts)))
        if self.is_closed and counts.keys() == {NO_ANSWER}:
            self._names[label_key(NO_ANSWER)] = NO_ANSWER
        elif counts and self.is_closed:
            raise DebiasError(
                f"{self.name} answered {next(iter(counts))!r:.80}, which is not in `label_names`. "
                "Add it there, or let the function turn such an answer into a label."
            )
        if self._found > MAX_FOUND_LABELS:
            raise DebiasError(
                f"{self.name} gave over {MAX_FOUND_LABELS} different answers, such as "
                f"{next(iter(counts))!r:.80}. Return only the label, or list all in `label_names`."
            )
        self.expect(label for label, _ in counts.most_common())
        return bool(counts)

    def _scores(self, texts: Sequence[str]) -> np.ndarray:
        places = {key: i for i, key in enumerate(self._names)}
        return np.eye(len(self.labels))[[places[label_key(self.answered[text])] for text in texts]]
