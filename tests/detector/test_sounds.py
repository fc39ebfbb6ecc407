import numpy as np
import pytest

from dimts.core.domain.spans import Sound
from dimts.detector.examination import examine
from dimts.detector.verdict import Policy
from support.media import wav
from support.talk import chords, hiss, recorded, silence, synthetic_amharic


@pytest.fixture
def examined(tmp_path):
    def run(*parts):
        (tmp_path / "a").write_bytes(wav(np.concatenate(parts)))
        return examine(lambda _: None, tmp_path / "a", Policy())

    return run


def kinds_at(findings, *seconds):
    return [next((s.kind for s in findings.spans if s.start_ms <= 1000 * at < s.end_ms), None) for at in seconds]


def test_speech_music_noise_and_silence_are_told_apart(examined):
    findings = examined(chords(8), synthetic_amharic(), silence(8), hiss(8))
    assert kinds_at(findings, 4, 11, 20, 28) == [Sound.MUSIC, Sound.SPEECH, None, Sound.NOISE]
    assert not findings.verdict.refusal


def test_speech_over_music_is_speech(examined):
    speech = synthetic_amharic()
    findings = examined(speech + chords(8) * speech.std() / chords(8).std() / 3)
    assert findings.verdict.speech_ms > 6000
    assert not findings.verdict.refusal


@pytest.mark.parametrize("sound", [silence(30), chords(30), hiss(30), hiss(1)[:5]], ids=range(4))
def test_no_speech_is_refused(examined, sound):
    verdict = examined(sound).verdict
    assert (verdict.refusal, verdict.speech_ms) == ("it holds no speech", 0)


@pytest.mark.parametrize("gain", [0.003, 20], ids=["quiet", "clipped"])
def test_real_amharic_is_kept_at_any_level(examined, public_data, gain):
    assert not examined(np.clip(gain * recorded(public_data, "alffa-dev", 16), -1, 1)).verdict.refusal


def test_a_mixture_gets_its_share(examined, public_data):
    verdict = examined(recorded(public_data, "other-en", 24), recorded(public_data, "alffa-dev", 12)).verdict
    assert verdict.refusal.startswith("only")
    assert verdict.amharic_share == pytest.approx(1 / 3, abs=0.1)
