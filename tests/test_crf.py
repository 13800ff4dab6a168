import itertools

import pytest
import torch

from pianoscribe.crf import chain
from pianoscribe.crf.general import SemiCRF
from pianoscribe.crf.linear import LinearSemiCRF, make_chain, solve
from pianoscribe.models.semicrf import onset_score

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=cuda)]


def draw(seed, *shapes, device="cpu", scale=1.0, dtype=torch.float64):
    torch.manual_seed(seed)
    return [(scale * torch.randn(s, dtype=dtype, device=device)).requires_grad_() for s in shapes]


def every_set(frames):
    intervals = list(itertools.combinations_with_replacement(range(frames), 2))

    def grow(chosen, rest):
        yield chosen
        for index, (i, j) in enumerate(rest):
            if all(j <= a or b <= i for a, b in chosen):
                yield from grow([*chosen, (i, j)], rest[index + 1 :])

    return list(grow([], intervals))


def score_of(events, interval, skip):
    covered = {t for i, j in events for t in range(i, j)}
    total = sum(interval[j, i] for i, j in events) + interval.new_zeros(interval.shape[2])
    return total + sum(skip[t] for t in range(len(skip)) if t not in covered)


def rows(events, track=0, device="cpu"):
    return torch.tensor([(track, *e) for e in events], dtype=torch.int64, device=device).view(-1, 3)


def expand(onset, offset, inside, skip, single):
    sums = torch.nn.functional.pad(inside, (0, 0, 1, 0)).cumsum(0)
    interval = (offset + sums)[:, None] + (onset - sums)[None]
    diagonal = torch.eye(len(onset), dtype=torch.bool, device=onset.device)[..., None]
    return SemiCRF(torch.where(diagonal, single[None], interval), skip)


def factors(seed, frames, tracks=3, **options):
    full, steps = (frames, tracks), (frames - 1, tracks)
    return draw(seed, full, full, steps, steps, full, **options)


@pytest.mark.parametrize(("frames", "count"), [(1, 2), (2, 8), (3, 36), (4, 164)])
def test_zero_scores_count_the_sets(frames, count):
    crf = SemiCRF(torch.zeros(frames, frames, 1), torch.zeros(frames - 1, 1))
    assert crf.log_partition().exp().item() == pytest.approx(count, rel=1e-5)
    assert len(every_set(frames)) == count


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("frames", [1, 2, 5])
def test_general_equals_enumeration(frames, device):
    interval, skip = draw(frames, (frames, frames, 3), (frames - 1, 3), device=device, scale=2)
    crf, sets = SemiCRF(interval, skip), every_set(frames)
    scores = torch.stack([score_of(events, interval, skip) for events in sets])
    torch.testing.assert_close(crf.log_partition(), scores.logsumexp(0))
    expected = torch.autograd.grad(
        scores.logsumexp(0).sum(), (interval, skip), materialize_grads=True
    )
    torch.testing.assert_close(crf.marginals(), expected)
    for index in range(0, len(sets), 37):
        likelihood = crf.log_likelihood(rows(sets[index], 1, device))
        torch.testing.assert_close(likelihood[1], scores.log_softmax(0)[index, 1])
    best = [[track, *e] for track in range(3) for e in sets[scores[:, track].argmax()]]
    assert crf.viterbi().tolist() == best


def test_gradcheck():
    events = rows([(0, 0), (0, 2), (2, 4), (4, 4)])
    scores = draw(0, (6, 6, 2), (5, 2))
    assert torch.autograd.gradcheck(lambda *s: SemiCRF(*s).log_likelihood(events), scores)
    cut = rows([(-1, 1), (1, 1), (3, 6)])
    assert torch.autograd.gradcheck(
        lambda *s: LinearSemiCRF(*s, free_ends=True).log_likelihood(cut), factors(0, 6, 2)
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("frames", [1, 2, 3, 40])
def test_linear_equals_general(frames, device):
    scores = factors(frames, frames, 8, device=device, scale=2)
    linear, general = LinearSemiCRF(*scores), expand(*scores)
    events = general.viterbi()
    assert linear.viterbi().tolist() == events.tolist()
    ours, theirs = (crf.log_likelihood(events) for crf in (linear, general))
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(x.sum(), scores, retain_graph=True) for x in (ours, theirs))
    torch.testing.assert_close(*gradients)
    names = ("onset", "offset", "inside", "skip", "single")
    expected = torch.autograd.grad(general.log_partition().sum(), scores)
    torch.testing.assert_close(linear.marginals(), dict(zip(names, expected, strict=True)))


@pytest.mark.parametrize("device", DEVICES)
def test_the_onsets_likelihood_sums_over_every_choice_of_ends(device):
    crf = LinearSemiCRF(*factors(0, 5, 1, device=device)[:3], free_ends=True)
    heads = [[], [(-1, 0)], [(-1, 1)]]
    choices = [[*h, (1, a), (3, b)] for h in heads for a in (2, 3) for b in (4, 5)]
    each = torch.cat([crf.log_likelihood(rows(events, device=device)) for events in choices])
    found = onset_score(crf, rows(choices[-1], device=device)) - crf.log_partition()
    assert found.item() == pytest.approx(each.logsumexp(0).item())


def test_the_gpus_recursion_equals_the_compiled_one():
    onset, offset, inside, _, through = [x.detach() for x in factors(0, 30)]
    links = make_chain(torch, [onset, offset, through, inside], free_ends=True)
    odds = chain.messages(torch, links)
    found = chain.log_partition(torch, links, *odds), list(chain.marginals(torch, links, *odds))
    torch.testing.assert_close(found, solve(onset, offset, through, inside, free_ends=True))


def test_free_ends_are_one_unscored_frame_on_each_side():
    onset, offset, inside, *_ = factors(1, 7, 12, scale=2)
    zero, never = torch.zeros(1, 12, dtype=onset.dtype), torch.full((1, 12), -1e3)
    padded = LinearSemiCRF(
        torch.cat([zero, onset, never]),
        torch.cat([never, offset, zero]),
        torch.cat([zero, inside, zero]),
    )
    free = LinearSemiCRF(onset, offset, inside, free_ends=True)
    torch.testing.assert_close(free.log_partition(), padded.log_partition())
    assert free.viterbi().tolist() == (padded.viterbi() - torch.tensor([0, 1, 1])).tolist()


@pytest.mark.parametrize("scale", [1.0, 1e6])
def test_long_inputs_and_extreme_scores_stay_finite(scale):
    options = {"scale": scale, "dtype": torch.float32}
    long, square = factors(0, 50_000, 2, **options), draw(0, (1500, 1500, 2), (1499, 2), **options)
    for crf, scores in ((LinearSemiCRF(*long), long), (SemiCRF(*square), square)):
        total = crf.log_partition()
        assert total.isfinite().all()
        for marginal in torch.autograd.grad(total.sum(), scores):
            assert marginal.min() > -1e-3
            assert marginal.max() < 1 + 1e-3


def test_forbidden_intervals():
    crf = SemiCRF(torch.full((4, 4, 1), -torch.inf), torch.ones(3, 1))
    assert crf.log_partition().item() == pytest.approx(3)
    assert crf.marginals()[1].tolist() == [[1.0]] * 3
    assert not len(crf.viterbi())


@pytest.mark.parametrize("events", [[(0, 2), (1, 3)], [(2, 1)], [(0, 4)], [(0, 3), (1, 1)]])
def test_impossible_events_are_refused(events):
    scores = factors(0, 4, 1)
    for crf in (LinearSemiCRF(*scores), expand(*scores)):
        with pytest.raises(ValueError, match="events"):
            crf.log_likelihood(rows(events))
