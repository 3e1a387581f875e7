import pytest
import torch
from torch.nn.functional import cross_entropy, mse_loss

from hf_slu.errors import SLUError
from hf_slu.learners.autoencoder import AutoEncoder
from hf_slu.learners.loop import Examples, Schedule, fit, seeded
from hf_slu.learners.mlp import MLP
from hf_slu.learners.weights import load_weights, save_weights

QUICK = Schedule(epochs=25, batch_size=50, learning_rate=0.03)

with seeded(0):
    POINTS = torch.randn(200, 2)
    ON_A_PLANE = POINTS @ torch.randn(2, 8) / 2
QUADRANTS = (POINTS.prod(dim=1) > 0).long()


def fitted_on_quadrants(schedule=QUICK, examples=None, **options):
    with seeded(0):
        network = MLP([2, 16, 2], dropout=0.1)
    examples = examples or Examples.of_tensors(POINTS, QUADRANTS)
    return network, fit(network, lambda x, y: cross_entropy(network(x), y), examples, schedule, **options)


@pytest.mark.parametrize("options", [{}, {"anneal": True, "max_gradient_norm": 1.0}])
def test_a_perceptron_learns_what_no_line_can(options):
    network, _ = fitted_on_quadrants(Schedule(epochs=40, batch_size=50, learning_rate=0.05, **options))
    assert (network(POINTS).argmax(dim=1) == QUADRANTS).float().mean() > 0.9


def test_the_seed_alone_decides_and_the_callers_random_state_is_kept():
    state = torch.get_rng_state()
    first, again, other = (
        fitted_on_quadrants(Schedule(epochs=2, seed=seed))[0](POINTS) for seed in (1, 1, 2)
    )
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_fitting_stops_early_and_keeps_the_best_epoch():
    contrary = Examples.of_tensors(POINTS, 1 - QUADRANTS)
    network, errors = fitted_on_quadrants(held_out=contrary)
    assert len(errors) == errors.index(min(errors)) + 1 + QUICK.patience < QUICK.epochs
    assert cross_entropy(network(POINTS), 1 - QUADRANTS).item() == pytest.approx(min(errors), abs=1e-5)


def test_an_epoch_takes_each_listed_example_once_beside_others_of_its_length():
    items = [[number] * (1 + number % 2) for number in range(40)]
    batches = [batch for (batch,) in Examples.of_list(items, lambda some: (some,), len).shuffled(10)]
    assert sorted(item for batch in batches for item in batch) == items
    assert all(len({len(item) for item in batch}) == 1 for batch in batches)


@pytest.mark.parametrize(("points", "cause"), [(POINTS[:0], "no example"), (POINTS * torch.nan, "nan")])
def test_what_cannot_be_learned_is_refused(points, cause):
    with pytest.raises(SLUError, match=cause):
        fitted_on_quadrants(examples=Examples.of_tensors(points, QUADRANTS))


def test_a_code_holds_what_the_inputs_have_in_common():
    encoder = AutoEncoder.fit(ON_A_PLANE, [6, 3, 6], QUICK)
    assert encoder.encode(ON_A_PLANE).shape == (200, 3)
    assert mse_loss(encoder(ON_A_PLANE), ON_A_PLANE) < 0.1 * ON_A_PLANE.var()


def test_both_kinds_of_denoising_restore_a_lost_input_better_than_a_plain_auto_encoder():
    damaged = ON_A_PLANE * (torch.arange(8) % 3 > 0)
    plain, masked, paired = (
        mse_loss(AutoEncoder.fit(inputs, [12], QUICK, **options)(damaged), ON_A_PLANE)
        for inputs, options in [
            (ON_A_PLANE, {}),
            (ON_A_PLANE, {"masking": 0.3}),
            (damaged, {"targets": ON_A_PLANE}),
        ]
    )
    assert paired < masked < plain


def test_each_of_a_stack_learns_the_code_before_it():
    first, second = AutoEncoder.stack(ON_A_PLANE, [5, 4], QUICK)
    code = first.encode(ON_A_PLANE)
    assert mse_loss(second(code), code) < 0.1 * code.var()


def test_weights_come_back_into_the_same_shape_only(tmp_path):
    network, path = MLP([2, 3, 2]), tmp_path / "weights.safetensors"
    save_weights(network, path)
    assert torch.equal(load_weights(MLP([2, 3, 2]), path)(POINTS), network(POINTS))
    with pytest.raises(SLUError, match="safetensors cannot be loaded"):
        load_weights(MLP([2, 4, 2]), path)
    path.write_bytes(b"cut short")
    with pytest.raises(SLUError, match="cannot be loaded"):
        load_weights(network, path)
