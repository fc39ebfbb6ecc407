from dimts.core.audio.decode import read_samples
from dimts.core.domain.transcript import Word
from dimts.core.speech import bundled
from dimts.core.speech.models import bundled_recogniser
from dimts.core.speech.scoring import count_errors
from dimts.training.teacher import sure_stretches, taught_clips


def test_only_long_runs_of_sure_words_are_taught():
    sureness = [0.9, 0.9, 0.9, 0.2, 0.9, 0.1, 0.9, 0.9]
    words = [Word(f"w{n}", 1000 + 1000 * n, 1900 + 1000 * n, sure) for n, sure in enumerate(sureness)]
    assert list(sure_stretches(words)) == [(760, 3950, "w0 w1 w2"), (6950, 9140, "w6 w7")]


def test_a_taught_clip_holds_the_words_of_its_label(tmp_path):
    teacher = bundled_recogniser()
    clips = taught_clips(teacher, [bundled.SAMPLE / "news.opus"], tmp_path, most_hours=1)
    heard = [(clip.transcript, teacher.transcribe_samples(read_samples(clip.path)).text) for clip in clips]
    letters = count_errors(heard)["letters"]
    assert letters.said > 30
    assert letters.rate < 0.15
