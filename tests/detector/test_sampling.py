from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.speech.spoken_language import Evidence, cuts
from dimts.detector.sampling import Sample, estimate, spread, take_samples
from dimts.detector.verdict import Policy, judge_sound
from support.talk import evidence

HOUR = 440  # chunks
AMHARIC, FOREIGN, BARELY_AMHARIC, SILENT = 0.35, -0.25, 0.05, None


def judged(scores, **policy):
    """The verdict on chunks that score this far beyond the cut, and how many were listened to."""
    policy = Policy(**policy)

    def listen(chunks):
        return [Sample(n) if scores[n] is SILENT else Sample(n, 8000, (evidence(scores[n]),)) for n in chunks]

    samples = take_samples(len(scores), listen, policy.min_share, expected=policy.expected)
    return judge_sound(estimate(samples, len(scores), expected=policy.expected), policy), len(samples)


@given(st.integers(0, 700))
def test_every_chunk_gets_its_turn_once(count):
    assert sorted(spread(count)) == list(range(count))


def test_the_first_samples_cover_the_whole_recording():
    order = spread(800)
    assert sorted(next(order) // 100 for _ in range(8)) == list(range(8))


@pytest.mark.parametrize("hours", [1, 10])
def test_a_plain_case_takes_few_samples_however_long_it_is(hours):
    verdict, heard = judged([FOREIGN] * HOUR * hours)
    assert (verdict.refusal, verdict.speech_ms, heard) == ("its speech is not Amharic", 8000 * HOUR * hours, 12)
    verdict, heard = judged([AMHARIC] * HOUR * hours)
    assert (verdict.refusal, verdict.doubtful, verdict.amharic_share) == ("", False, 1)
    assert heard <= 24


def test_the_share_of_mixtures():
    rng, close = Random(0), 0
    for _ in range(30):
        wanted = rng.random()
        scores = [AMHARIC if rng.random() < wanted else FOREIGN for _ in range(20)]
        scores = [score for score in scores for _ in range(rng.randint(2, 12))]
        close += abs(judged(scores)[0].amharic_share - scores.count(AMHARIC) / len(scores)) <= 0.1
    assert close >= 27


def test_the_least_share_can_be_set():
    half = [AMHARIC] * 4 + [FOREIGN] * 4
    assert judged(half)[0].refusal == "only 50% of its speech is Amharic, and 60% is needed"
    assert not judged(half, min_share=0.4)[0].refusal


def test_silence_counts_for_nothing():
    verdict, _ = judged([SILENT] * 200 + [AMHARIC] * 3 + [SILENT] * 200)
    assert (verdict.refusal, verdict.amharic_share, verdict.speech_ms) == ("", 1, 24_000)
    assert judged([SILENT] * 50)[0].refusal == "it holds no speech"


def test_what_scores_just_above_other_languages_is_kept_and_marked():
    verdict, _ = judged([BARELY_AMHARIC] * HOUR)
    assert (verdict.refusal, verdict.doubtful) == ("", True)


def test_what_is_expected_to_be_amharic_gets_more_doubt():
    between = [cuts().lenient - cuts().usual] * 20
    assert judged(between)[0].refusal
    assert not judged(between, expected=True)[0].refusal


def test_with_no_least_share_samples_alone_refuse_nothing():
    assert not judged([FOREIGN] * 7 + [AMHARIC], min_share=0)[0].refusal
    assert not judged([FOREIGN] * HOUR, min_share=0)[0].refusal
    assert judged([FOREIGN] * 8, min_share=0)[0].refusal == "its speech is not Amharic"


def test_an_overruled_recording_is_kept():
    verdict, _ = judged([FOREIGN] * 8, overruled=True)
    assert (verdict.refusal, verdict.amharic_share) == ("", 0)


@pytest.mark.parametrize(("chunks", "refusal"), [(4, "it holds no speech"), (1, "")])
def test_a_stray_syllable_keeps_no_long_file_but_a_one_word_file_is_kept(chunks, refusal):
    syllable = Sample(0, 1800, (Evidence(1.8, 4, cuts().usual + 0.05, 0.8),))
    samples = [syllable, *map(Sample, range(1, chunks))]
    assert judge_sound(estimate(samples, chunks, expected=False), Policy()).refusal == refusal
