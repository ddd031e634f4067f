import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy as torch_loss

from spacy_debias.correction import fusion
from spacy_debias.task import Task

TASK = Task(("a", "b"))


def test_the_papers_correction_worked_by_hand():
    # tanh(ln 3) = 0.8, so f = (2.08, -0.08) and the masked text gives (1.08, 0.92).
    # At sigma = 0.5 that leaves (1.54, -0.54), and 1 / (1 + exp(-2.08)) = 0.888944.
    y_s = np.log([[3, 1 / 3]])
    effects = fusion.paper_effects(np.array([[2.0, 0]]), np.array([[1.0, 1]]), y_s, alpha=0.1)
    assert effects.corrected(0.5) == pytest.approx(np.array([[1.54, -0.54]]))
    assert TASK.probabilities(effects.corrected(0.5))[0, 0] == pytest.approx(0.888944, abs=1e-6)


def test_the_invariant_correction_worked_by_hand():
    # The text gives odds of 3, and the prior 1/9. Half of the prior leaves 3 / 3.
    effects = fusion.Effects(np.log([[0.3, 0.9]]), np.log([0.1, 0.9]), np.array([0]))
    found = [TASK.probabilities(effects.corrected(sigma))[0, 0] for sigma in (0, 0.5, 1)]
    assert found == pytest.approx([0.25, 0.5, 0.75])


def test_the_three_losses_match_autograd():
    y_x, y_s = (
        torch.randn(
            5, 2, generator=torch.Generator().manual_seed(s), dtype=float, requires_grad=True
        )
        for s in (0, 1)
    )
    gold = torch.tensor([0, 1, 1, 0, 1])
    terms = ((1, y_x + 0.1 * y_s.tanh()), (0.2, y_x), (0.05, y_s))
    expected = sum(weight * torch_loss(logits, gold, reduction="sum") for weight, logits in terms)
    expected.backward()
    loss, d_x, d_s = fusion.paper_loss(
        TASK, y_x.detach().numpy(), y_s.detach().numpy(), np.eye(2)[gold], 0.1
    )
    assert loss == pytest.approx(expected.item())
    assert d_x == pytest.approx(y_x.grad.numpy())
    assert d_s == pytest.approx(y_s.grad.numpy())


def test_a_missing_label_has_no_loss_or_gradient():
    task = Task(("a", "b"), exclusive=False)
    loss, gradient = fusion.cross_entropy(task, np.array([[0.0, 5]]), task.truths([{"a": 0}]))
    assert loss == pytest.approx(np.log(2))
    assert gradient.tolist() == [[0.5, 0]]


def test_levels_remove_what_mentions_add_and_keep_what_labels_add():
    rng = np.random.default_rng(0)
    gold = rng.integers(2, size=20_000)
    mentions = rng.poisson(0.5 + gold)
    logits = np.outer(3 * gold + np.minimum(mentions, 2), [-1, 1])
    effects = fusion.Effects(logits, np.zeros(2), mentions)
    levelled = effects.corrected(0, fusion.fit_levels(effects, np.eye(2)[gold]))
    assert levelled[:, 1] == pytest.approx(3 * gold, abs=0.02)


@pytest.mark.parametrize(("strength", "left"), [(-1, 2), (0, 2), (0.25, 1.5), (1, 0), (2, 0)])
def test_a_partial_strength_leaves_part_of_what_mentions_add(strength, left):
    gold, mentions = np.tile([[0, 0, 1, 1], [0, 1, 0, 1]], 5000)
    logits = np.outer(3 * gold + 2 * mentions, [-1, 1])
    effects = fusion.Effects(logits, np.zeros(2), mentions)
    levelled = effects.corrected(0, fusion.fit_levels(effects, np.eye(2)[gold], strength))
    assert levelled[:, 1] == pytest.approx(3 * gold + left * mentions, abs=0.01)
