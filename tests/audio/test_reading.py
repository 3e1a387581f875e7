import io

import av
import numpy as np
import pytest
import soundfile

from hf_slu import SLUError
from hf_slu.audio.channels import mix_down, split_sides
from hf_slu.audio.reading import AudioSource
from hf_slu.audio.signal import Audio, resample_blocks


def tones(rate, *pitches):
    return np.stack([0.4 * np.sin(2 * np.pi * pitch * np.arange(rate) / rate) for pitch in pitches], axis=1)


def pitches(audio):
    return [np.abs(np.fft.rfft(channel, 4 * audio.rate)).argmax() / 4 for channel in audio.samples]


def write_m4a(path, samples, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate=rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(samples.T.astype(np.float32, order="C"), "fltp", "stereo")
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.fixture(scope="module")
def m4a(tmp_path_factory):
    write_m4a(path := tmp_path_factory.mktemp("m4a") / "a.m4a", sweep(12, 44_100), 44_100)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.wav", 44_100, {}),
        ("a.wav", 8_000, {"subtype": "ULAW"}),
        ("a.flac", 22_050, {}),
        ("a.ogg", 16_000, {}),
        ("a.opus", 48_000, {"format": "OGG", "subtype": "OPUS"}),
        ("a.mp3", 44_100, {}),
        ("a.sph", 16_000, {"format": "NIST"}),
        ("sphere.wav", 8_000, {"format": "NIST", "endian": "BIG"}),
        ("a.m4a", 44_100, None),
    ],
)
def test_every_format_gives_its_channels_from_a_path_and_from_bytes(tmp_path, name, rate, options):
    path, samples = tmp_path / name, tones(rate, 440, 1000)
    write_m4a(path, samples, rate) if options is None else soundfile.write(path, samples, rate, **options)
    for file in (path, path.read_bytes()):
        audio = AudioSource(file).read().resample(16_000)
        assert audio.duration == pytest.approx(1, abs=0.05)
        assert pitches(audio) == pytest.approx([440, 1000], abs=1)
        part = AudioSource(file, start=0.25, end=0.75, channel=1).read()
        assert (part.duration, *pitches(part)) == pytest.approx((0.5, 1000), rel=0.002)


def test_a_part_is_the_same_samples_as_in_the_whole(tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, 8000, dtype=np.int16)
    soundfile.write(tmp_path / "a.flac", samples, 8000)
    part = AudioSource(tmp_path / "a.flac", 0.5, 0.6).read()
    np.testing.assert_array_equal(part.samples[0] * 32768, samples[4000:4800])


def sweep(seconds, rate):
    """A sound that never repeats, so that a part of it cannot be taken for another."""
    time = np.arange(seconds * rate) / rate
    return 0.4 * np.sin(2 * np.pi * (200 + 20 * time) * time)[:, None] * [1, 0.5]


class Counted(io.BytesIO):
    bytes_read = 0

    def read(self, size=-1):
        self.bytes_read += len(content := super().read(size))
        return content


@pytest.mark.parametrize(("start", "end"), [(0.5, 1), (2.01, 3.5), (9.123, 10), (10, None), (11, 12.05)])
def test_a_part_of_an_m4a_file_is_the_same_sound_as_in_the_whole(m4a, start, end):
    whole, part = AudioSource(m4a).read(), AudioSource(m4a, start, end).read()
    np.testing.assert_allclose(part.samples, whole.cut(start, end or 99).samples, atol=2e-3)


def test_a_part_of_an_m4a_file_is_read_without_the_rest(m4a, monkeypatch):
    counts = []
    for part in ({}, {"start": 10, "end": 10.5}):
        monkeypatch.setattr("hf_slu.audio.reading._open", lambda file: counts[-1])
        counts.append(Counted(m4a))
        AudioSource(m4a, **part).read()
    assert counts[1].bytes_read < 0.7 * counts[0].bytes_read


@pytest.mark.parametrize("part", [{"start": 13}, {"start": 1e30}, {"start": 11, "end": 13}, {"start": -1}])
def test_a_part_outside_an_m4a_file_is_refused(m4a, part):
    with pytest.raises(SLUError, match="not a part"):
        AudioSource(m4a, **part).read()


def test_the_end_of_an_mp3_file_is_the_same_sound_as_in_the_whole(tmp_path):
    soundfile.write(tmp_path / "a.mp3", sweep(6, 16_000), 16_000)
    whole, part = AudioSource(tmp_path / "a.mp3").read(), AudioSource(tmp_path / "a.mp3", 4.321).read()
    np.testing.assert_allclose(part.samples, whole.cut(4.321, 99).samples, atol=1e-5)


@pytest.mark.parametrize(
    "options", [{"format": "FLAC"}, {"format": "OGG"}, {"format": "OGG", "subtype": "OPUS"}]
)
def test_blocks_join_up_to_the_whole_file_resampled(options, monkeypatch):
    monkeypatch.setattr("hf_slu.audio.reading._BLOCK_FRAMES", 5000)
    soundfile.write(file := io.BytesIO(), sweep(2, 24_000), 24_000, **options)
    expected = Audio(soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0].T, 24_000).resample(
        16_000
    )
    found = AudioSource(file.getvalue()).read_with(lambda blocks: list(resample_blocks(blocks, 16_000)))
    assert len(found) > 9
    np.testing.assert_allclose(np.hstack(found), expected.samples, atol=1e-6)


@pytest.mark.parametrize("content", [b"", b"not audio at all", b"RIFF\x24\0\0\0WAVEfmt "])
def test_a_broken_file_is_named(tmp_path, content):
    (tmp_path / "broken.wav").write_bytes(content)
    with pytest.raises(SLUError, match=r"broken\.wav: damaged"):
        AudioSource(tmp_path / "broken.wav").read()


def noise_file(**options):
    file = io.BytesIO()
    soundfile.write(file, np.random.default_rng(0).normal(0, 0.1, 96_000), 16_000, **options)
    return file.getvalue()


@pytest.mark.parametrize("format", ["WAV", "NIST", "AIFF", "OGG", "FLAC"])
def test_a_file_that_is_cut_short_is_refused(format):
    whole = noise_file(format=format)
    with pytest.raises(SLUError, match=r"cut short|damaged"):
        AudioSource(whole[: len(whole) * 6 // 10]).read()


@pytest.mark.parametrize("size", [b"\0" * 4, b"\xff" * 4])
def test_a_wav_file_whose_header_was_never_finished_is_read_whole(size):
    whole = noise_file(format="WAV")
    assert AudioSource(whole[:40] + size + whole[44:]).read().duration == 6


def test_a_flac_stream_of_unknown_length_is_read_whole():
    whole = noise_file(format="FLAC")
    assert AudioSource(whole[:22] + b"\0" * 4 + whole[26:]).read().duration == 6


@pytest.mark.parametrize("format", ["MP3", "OGG"])
def test_joined_streams_are_read_to_the_end(format):
    joined = noise_file(format=format) + noise_file(format=format)
    assert AudioSource(joined).read().duration == pytest.approx(12, abs=0.3)


def test_a_playlist_does_not_open_the_files_that_it_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("private.wav", tones(8000, 440), 8000)
    with pytest.raises(SLUError, match="damaged"):
        AudioSource(b"ffconcat version 1.0\nfile private.wav\n").read()


@pytest.mark.parametrize(
    ("part", "cause"),
    [({"end": 3}, "not a part"), ({"start": 2}, "not a part"), ({"channel": 1}, "no channel 1")],
)
def test_a_part_outside_the_recording_is_refused(tmp_path, part, cause):
    soundfile.write(tmp_path / "a.wav", tones(8000, 440), 8000)
    with pytest.raises(SLUError, match=cause):
        AudioSource(tmp_path / "a.wav", **part).read()


def test_the_channel_axis_is_found():
    stereo = tones(48_000, 440, 1000)
    assert pitches(Audio.from_array(stereo, 48_000)) == [440, 1000]
    assert pitches(Audio.from_array(stereo.T, 48_000)) == [440, 1000]
    assert pitches(Audio.from_array(stereo.T[:1], 48_000)) == [440]


@pytest.mark.parametrize("array", [np.zeros((2, 2, 900)), np.zeros((300, 400)), np.array([0, np.nan]), ["a"]])
def test_an_array_that_is_not_audio_is_refused(array):
    with pytest.raises(SLUError):
        Audio.from_array(array, 16_000)


@pytest.mark.parametrize("pcm", [np.int16([-32768, 0, 16384]), np.uint8([0, 128, 192]), [-32768, 0, 16384]])
def test_integers_are_scaled_to_full_scale(pcm):
    assert Audio.from_array(pcm, 8000).samples.tolist() == [[-1, 0, 0.5]]


class TestSides:
    caller, agent, hiss = np.random.default_rng(0).normal(0, 0.1, (3, 40_000)).astype(np.float32)

    @pytest.mark.parametrize("other", [caller, -caller, 0.3 * np.roll(caller, 25) + 0.05 * hiss])
    def test_the_same_sound_is_mixed_without_cancelling(self, other):
        (side,) = split_sides(Audio(np.stack([self.caller, other]), 8000))
        assert side.channel is None
        assert np.corrcoef(side.samples, self.caller)[0, 1] > 0.99

    def test_the_sides_of_a_call_stay_apart_despite_echo_and_hum(self):
        hum = np.sin(2 * np.pi * 50 * np.arange(40_000) / 8000).astype(np.float32)
        call = Audio(
            np.stack([self.caller + 0.1 * self.agent + hum, self.agent + 0.1 * self.caller + hum]), 8000
        )
        assert [side.channel for side in split_sides(call)] == [0, 1]
        np.testing.assert_allclose(mix_down(call), call.samples.mean(axis=0))

    def test_crosstalk_is_silenced_and_a_quiet_side_is_not(self):
        silence = np.zeros_like(self.caller)
        caller, agent = np.concatenate([self.caller, silence]), 0.1 * np.concatenate([silence, self.agent])
        left, right = split_sides(Audio(np.stack([caller + 0.001 * agent, agent + 0.001 * caller]), 8000))
        np.testing.assert_array_equal(left.samples, caller)
        np.testing.assert_array_equal(right.samples, agent)


def test_a_file_with_too_many_channels_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((160, 33)), 16_000)
    with pytest.raises(SLUError, match=r"a\.wav: audio may have at most 32 channels, not 33"):
        AudioSource(tmp_path / "a.wav").read()
