import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.domain.transcript import Word
from dimts.core.speech.readable import readable


def timed(text):
    """A number is a pause in milliseconds."""
    words, now = [], 0
    for part in text.split():
        if not part.isdigit():
            words.append(Word(part, now, now + 400))
        now += int(part) if part.isdigit() else 440
    return words


def shown(text):
    return " ".join(word.text for word in readable(timed(text)))


@pytest.mark.parametrize(
    ("said", "smooth"),
    [
        ("እኔ እኔ እኔ ሄድኩ", "እኔ ሄድኩ"),
        ("ወደ ወደ ከተማ", "ወደ ከተማ"),
        ("መንግሥት መንግሥት ገለጸ", "መንግሥት ገለጸ"),
        ("ውሃ 400 ውሃ ጠጣ", "ውሃ ጠጣ"),
        ("ቤት ቤት ቤት ገዛ", "ቤት ገዛ"),
        ("የኢት የኢትዮጵያ ሕዝብ", "የኢትዮጵያ ሕዝብ"),
        ("በ በ በከተማው ውስጥ", "በከተማው ውስጥ"),
        ("አዲስ አበባ አዲስ አበባ ገባ", "አዲስ አበባ ገባ"),
        ("ዛሬ እ እ ወደ እ ወደ ቤት", "ዛሬ ወደ ቤት"),
    ],
)
def test_stutters_are_smoothed(said, smooth):
    assert shown(said).rstrip("።") == smooth


@pytest.mark.parametrize(
    "said",
    [
        "ቀስ ቀስ ብሎ",
        "ሌላ ሌላ ነገር",
        "ልዩ ልዩ ጉዳዮች",
        "አልፎ አልፎ",
        "ጠዋት ጠዋት",
        "ዜሮ ዘጠኝ ዜሮ ዘጠኝ አንድ አንድ አንድ",
        "ሰው ሰውን",
        "ያ ያልኩት",
        "ቀን ቀንሶ",
        "no no no",
    ],
)
def test_doubling_on_purpose_stays(said):
    assert shown(said).rstrip("።") == said


def test_the_last_attempt_keeps_its_time():
    assert [word.start_ms for word in readable(timed("እኔ እኔ ሄድኩ"))] == [440, 880]


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("ሚኒስትሩ ገልጸዋል 500 ጉባኤው ነገ ይጀመራል", "ሚኒስትሩ ገልጸዋል። ጉባኤው ነገ ይጀመራል።"),
        ("የኢትዮጵያ 900 መንግሥት አስታውቋል", "የኢትዮጵያ መንግሥት አስታውቋል።"),
        ("ጥሩ ነው ብለዋል", "ጥሩ ነው ብለዋል።"),
        ("አዲስ አበባ", "አዲስ አበባ"),
        ("ከአዲስ አበባ 5000 አበባ ዋጋው ጨምሯል", "ከአዲስ አበባ። አበባ ዋጋው ጨምሯል።"),
        ("ሄዷል። 5000 ነገ ይመጣል", "ሄዷል። ነገ ይመጣል"),
        ("hello 5000 world", "hello world"),
        ("", ""),
    ],
)
def test_sentences_end_where_words_and_pauses_agree(said, written):
    assert shown(said) == written


@given(st.lists(st.sampled_from(["እ", "የ", "የኢት", "የኢትዮጵያ", "ቀስ", "ነው", "ok", "?", "400", "4000"]), max_size=12))
def test_nothing_is_added_or_moved(parts):
    words = timed(" ".join(parts))
    remaining = iter((word.text, word.start_ms) for word in words)
    assert all((word.text.rstrip("።"), word.start_ms) in remaining for word in readable(words))
