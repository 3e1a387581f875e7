import numpy as np
import pytest
import soxr
import torch
from torch import nn

from hf_slu import SLUConfig, SLUError, SLUFeatureExtractor, SLUForCTC, SLUProcessor, SLUTokenizer
from hf_slu.model.front_ends import Convolutions
from hf_slu.model.layers import LARGEST_SMALL_LSTM, BidirectionalLayer, length_mask


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def small_network(**settings):
    torch.manual_seed(0)
    return SLUForCTC(SLUConfig(**{"hidden_size": 12, "num_hidden_layers": 2, "conv_channels": 2} | settings))


def test_the_defaults_are_the_published_network():
    with torch.device("meta"):
        network = SLUForCTC(SLUConfig())
    lstms = [module for module in network.modules() if isinstance(module, nn.LSTM)]
    assert [(lstm.input_size, lstm.hidden_size) for lstm in lstms] == [(1312, 800)] * 2 + [(800, 800)] * 8
    assert SLUFeatureExtractor()(np.zeros(16_000)).input_features.shape == (1, 101, 161)
    assert network.config.inputs_to_logits_ratio == 320


@pytest.mark.parametrize("settings", [{}, {"num_hidden_layers": 0}, {"residual": True, "frames_per_step": 2}])
def test_a_clip_scores_the_same_alone_and_beside_a_long_one(settings, rng):
    network, extractor = small_network(**settings), SLUFeatureExtractor()
    short, long = rng.normal(size=16_000), rng.normal(size=20 * 16_000)
    network(**extractor([short]))  # Moves the running statistics off their start.
    alone = network.eval()(**extractor(short)).logits[0]
    together = network(**extractor([short, long])).logits[0]
    torch.testing.assert_close(together[: len(alone)], alone, atol=1e-5, rtol=0)
    assert (together[len(alone) :].argmax(-1) == network.config.pad_token_id).all()


def test_padding_changes_neither_the_loss_nor_the_gradient_nor_the_statistics():
    torch.manual_seed(0)
    features, labels = torch.randn(2, 90, 161), torch.tensor([[3, 4, 4], [5, -100, -100]])
    mask = torch.arange(90) < torch.tensor([[60], [41]])
    outcomes = []
    for time in (60, 90):
        network = small_network()
        network(features[:, :time], mask[:, :time], labels).loss.backward()
        outcomes.append([parameter.grad for parameter in network.parameters()] + list(network.buffers()))
    torch.testing.assert_close(*outcomes, atol=1e-3, rtol=1e-3)


def test_a_layer_equals_a_packed_blstm_with_batch_normalisation():
    layer = small_network().layers[1]
    packed = nn.LSTM(12, 12, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in layer.backwards.state_dict().items()}
    packed.load_state_dict(layer.forwards.state_dict() | backwards)
    states, lengths = torch.randn(3, 9, 12), torch.tensor([9, 5, 1])
    mask = torch.arange(9) < lengths[:, None]

    both, _ = nn.utils.rnn.pad_packed_sequence(
        packed(nn.utils.rnn.pack_padded_sequence(states, lengths, True))[0], True
    )
    expected = nn.BatchNorm1d(12)((both[..., :12] + both[..., 12:])[mask])
    torch.testing.assert_close(layer(states, mask)[mask], expected, atol=1e-5, rtol=0)


def test_integers_and_floats_give_the_same_features(rng):
    pcm = rng.integers(-20_000, 20_000, 8000, dtype=np.int16)
    extractor = SLUFeatureExtractor()
    torch.testing.assert_close(extractor(pcm).input_features, extractor(pcm / 32768).input_features)


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_the_feature_extractor_resamples_and_takes_a_bare_array_at_its_own_rate(rate, rng):
    extractor, samples = SLUFeatureExtractor(), rng.normal(0, 0.1, rate).astype(np.float32)
    expected = extractor(soxr.resample(samples, rate, 16_000)).input_features
    torch.testing.assert_close(
        extractor(samples, sampling_rate=rate).input_features, expected, atol=0.05, rtol=0
    )
    assert extractor(samples).input_features.shape[1] == rate // 160 + 1


@pytest.mark.parametrize("samples", [0, 80, 48_000])
def test_zeros_of_any_length_keep_features_and_loss_finite(samples):
    processor = SLUProcessor(SLUFeatureExtractor(), SLUTokenizer.from_texts(["<n> on </n>"]))
    batch = processor(audio=np.zeros(samples), text="<n> no </n>")
    assert batch.input_features.isfinite().all()
    assert small_network()(**batch).loss.isfinite()


def test_the_default_network_and_features_agree_at_any_rate(rng):
    features = SLUFeatureExtractor(8000)(rng.normal(size=8000))
    assert small_network(sampling_rate=8000)(**features).lengths.tolist() == [51]


def test_loading_initialises_no_weight_or_statistic_again(tmp_path, rng):
    network, features = small_network(), SLUFeatureExtractor()(rng.normal(size=8000))
    with torch.no_grad():
        for tensor in network.state_dict().values():
            if tensor.is_floating_point():
                tensor.uniform_(0.01, 0.1)
    network.eval().save_pretrained(tmp_path)
    loaded = SLUForCTC.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), atol=0, rtol=0)
    assert torch.equal(loaded(**features).logits, network(**features).logits)


def test_weights_that_are_missing_are_not_made_up(tmp_path):
    network = small_network()
    network.save_pretrained(
        tmp_path, state_dict={k: v for k, v in network.state_dict().items() if k != "head.bias"}
    )
    with pytest.raises(SLUError, match=r"lack head\.bias"):
        SLUForCTC.from_pretrained(tmp_path)


def test_a_newer_format_is_refused():
    with pytest.raises(SLUError, match="format version 2"):
        SLUConfig(format_version=2)


@pytest.mark.parametrize(("bins", "lengths"), [(161, [431, 1, 108]), (23, [109, 216, 217]), (5, [400])])
def test_wide_convolutions_give_the_same_states_when_predicting(bins, lengths, monkeypatch):
    torch.manual_seed(0)
    front_end = Convolutions(SLUConfig(num_features=bins, conv_channels=10)).eval()
    features, lengths = torch.randn(len(lengths), max(lengths) + 3, bins), torch.tensor(lengths)
    direct = front_end(features, lengths)
    monkeypatch.setattr(front_end.convolutions[1], "forward", None)
    with torch.no_grad():
        torch.testing.assert_close(front_end(features, lengths), direct, atol=1e-5, rtol=0)


def test_a_large_layer_gives_the_same_states_when_predicting():
    torch.manual_seed(0)
    layer, states = BidirectionalLayer(4, LARGEST_SMALL_LSTM + 1).eval(), torch.randn(4, 140, 4)
    for statistic in (layer.norm.weight, layer.norm.bias, layer.norm.running_mean):
        statistic.data.uniform_(0.2, 1)
    mask = length_mask(torch.tensor([64, 131, 1, 65]), 140)
    whole, batches = layer(states, mask), []
    layer.forwards.register_forward_pre_hook(lambda _, arguments: batches.append(len(arguments[0])))
    with torch.no_grad():
        torch.testing.assert_close(layer(states, mask), whole, atol=1e-6, rtol=0)
    assert batches == [4, 2, 1]
