import kaldi_native_fbank as kaldi
import numpy as np
import onnx
import pandas as pd
import pytest
import soundfile
from onnx import TensorProto, helper

from avlab.dsp.filter_bank import log_filter_bank
from avlab.errors import AvlabError
from avlab.features.pretrained import VoiceEmbedding
from avlab.io.embedding_networks import embed_faces

CLIP = "librispeech/61/70968/61-70968-0000.flac"


@pytest.fixture
def voices(data):
    return VoiceEmbedding(data / "models" / "campplus-for-tests.onnx")


def rows(folder, **sounds):
    for name, samples in sounds.items():
        soundfile.write(folder / f"{name}.wav", samples, 16000, "FLOAT")
    return pd.DataFrame({"audio": [str(folder / f"{name}.wav") for name in sounds]})


def tiny_network(path, **about):
    """A network whose vector is each band's highest value."""
    node = helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("feats", "embs")]
    opsets = [helper.make_opsetid("", 13)]
    model = helper.make_model(helper.make_graph([node], "tiny", *ends), opset_imports=opsets, ir_version=8)
    helper.set_model_props(model, about)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(("window", "scale"), [("povey", 1), ("hamming", 2**15)])
def test_the_filter_bank_is_kaldis(data, window, scale):
    samples = soundfile.read(data / CLIP, dtype="float32")[0] * scale
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    theirs = kaldi.OnlineFbank(options)
    theirs.accept_waveform(16000, samples.tolist())
    expected = [theirs.get_frame(number) for number in range(theirs.num_frames_ready)]
    np.testing.assert_allclose(log_filter_bank(samples, 16000, window), expected, atol=5e-3)


def test_the_face_network_is_dlibs(data):
    reference = np.load(data / "reference" / "grid-faces.npz")
    np.testing.assert_allclose(embed_faces(reference["faces"]), reference["embeddings"], atol=1e-5)


def test_the_level_and_the_length_of_pauses_leave_the_voice_as_it_is(data, voices, tmp_path):
    samples = soundfile.read(data / CLIP)[0][:32000]
    pause = np.random.default_rng(0).normal(0, 3e-4, 80000)
    short, long = (np.r_[pause[-length:], samples, pause[:length]] for length in (8000, 80000))
    plain, quiet, paused = voices.transform(rows(tmp_path, plain=short, quiet=short / 1000, paused=long))
    assert plain @ quiet > 0.999 and plain @ paused > 0.97


def test_a_very_short_clip_gives_a_vector_or_a_reason(data, voices, tmp_path):
    samples = soundfile.read(data / CLIP)[0][16000:]
    assert np.linalg.norm(voices.transform(rows(tmp_path, short=samples[:3200]))) == pytest.approx(1)
    with pytest.raises(AvlabError, match="shorter.wav has under 0.1 s of speech"):
        voices.transform(rows(tmp_path, shorter=samples[:800]))


def test_another_toolkits_network_is_read_from_its_metadata(tmp_path, monkeypatch):
    path = tiny_network(tmp_path / "we.onnx", framework="wespeaker", sample_rate="8000", normalize_samples="0")
    monkeypatch.setenv("AVLAB_VOICE_MODEL", str(path))
    noise = np.random.default_rng(0).normal(0, 0.1, 16000 * 45)  # long enough to be embedded in pieces
    assert VoiceEmbedding().transform(rows(tmp_path, noise=noise)).shape == (1, 80)
    assert list(VoiceEmbedding().networks()) == ["we.onnx"] and VoiceEmbedding().on_disk()


def test_any_other_file_is_refused_by_name(tmp_path):
    (tmp_path / "text.onnx").write_text("not a network")
    tiny_network(tmp_path / "nemo.onnx", framework="nemo", sample_rate="16000", normalize_samples="1")
    tiny_network(tmp_path / "bare.onnx")
    for name in ("text.onnx", "nemo.onnx", "bare.onnx", "absent.onnx"):
        with pytest.raises(AvlabError, match=name):
            VoiceEmbedding(tmp_path / name).transform(rows(tmp_path, tone=np.sin(np.arange(8000))))
