"""Numbers in digits or Ethiopic numerals, read aloud."""

import re
from itertools import product

from dimts.core.amharic.affixes import attach
from dimts.core.amharic.phonemes import is_vowel, pronounce, spell

MAX_DIGITS = 15  # longer runs are read digit by digit
MAX_READINGS = 12

_UNITS = ("ዜሮ", "አንድ", "ሁለት", "ሶስት", "አራት", "አምስት", "ስድስት", "ሰባት", "ስምንት", "ዘጠኝ")
_TENS = ("", "አስራ", "ሃያ", "ሰላሳ", "አርባ", "ሃምሳ", "ስልሳ", "ሰባ", "ሰማንያ", "ዘጠና")
_SCALES = ((10**12, "ትሪሊዮን"), (10**9, "ቢሊዮን"), (10**6, "ሚሊዮን"), (1000, "ሺህ"), (100, "መቶ"))
_ALSO_SAID = {"ሃምሳ": "አምሳ", "ስልሳ": "ስድሳ", "ሚሊዮን": "ሚሊየን", "ቢሊዮን": "ቢሊየን"}
_PERCENT = ("በመቶ", "ከመቶ", "ፐርሰንት")
_YEARS = range(1100, 2100)
_YEARS_BY_HUNDREDS = range(1800, 2000)  # seldom amounts, so this reading comes first
_NUMBER = re.compile(
    r"(?P<prefix>[ሀ-ፚ]*)(?:(?P<whole>\d[\d,]*)(?:\.(?P<fraction>\d+))?|(?P<numeral>[፩-፼]+))"
    r"(?P<percent> ?%)?(?P<suffix>[ሀ-ፚ]*)"
)


def readings(token: str) -> list[str]:
    """Every usual way to say a number token, the most usual first. None for any other text."""
    if not (match := _NUMBER.fullmatch(token)):
        return []
    digits = match["whole"] or str(numeral_value(match["numeral"][:MAX_DIGITS]))
    may_be_year = "," not in digits and not match["percent"]
    said = _decimal(digits, match["fraction"]) if match["fraction"] else _whole(digits, may_be_year=may_be_year)
    if match["percent"]:
        said = [f"{number} {percent}" for number, percent in product(said, _PERCENT)]
    said += [" ".join(_ALSO_SAID.get(word, word) for word in reading.split()) for reading in said]
    return [match["prefix"] + _with_suffix(reading, match["suffix"]) for reading in dict.fromkeys(said)][:MAX_READINGS]


def numeral_value(numeral: str) -> int:
    """The value of Ethiopic numerals: ፲፱፻፷፮ is 1966."""
    total = hundreds = small = 0
    for sign in numeral:
        if sign == "፼":
            total, hundreds, small = (total + hundreds + small or 1) * 10_000, 0, 0
        elif sign == "፻":
            hundreds, small = hundreds + (small or 1) * 100, 0
        else:
            place = ord(sign) - ord("፩") + 1
            small += place if place <= 10 else (place - 9) * 10
    return total + hundreds + small


def _whole(written: str, *, may_be_year: bool = False) -> list[str]:
    digits = written.replace(",", "")
    if len(digits) > MAX_DIGITS:
        return [_digit_by_digit(digits)]
    value = int(digits)
    if len(digits) > 1 and int(digits[0]) == 0:  # a telephone number, or a district such as 04
        pairs = [_pair(digits[at : at + 2]) for at in range(0, len(digits), 2)]
        return [" ".join(pairs), _digit_by_digit(digits), _cardinal(value)]
    full = _cardinal(value)
    said = [full, re.sub("^አንድ (?=መቶ|ሺህ)", "", full)]
    if may_be_year and value in _YEARS:
        by_hundreds = [f"{_cardinal(value // 100)} {_pair(digits[2:])}"] if value % 100 else []
        if value in _YEARS_BY_HUNDREDS:
            said = by_hundreds + said[::-1]
        rest = f" {_cardinal(value % 100)}" if value % 100 else ""
        return said + by_hundreds + ([f"{_cardinal(value // 100)} መቶ{rest}"] if value < 2000 else [])
    return said[::-1] if value < 200 else said


def _decimal(whole: str, fraction: str) -> list[str]:
    tails = [f"ነጥብ {_digit_by_digit(fraction)}"]
    if len(fraction) == 2:
        tails.append(f"ነጥብ {_pair(fraction)}")
    if fraction.rstrip("0") == "5" and whole.strip("0"):
        tails.append("ተኩል")
    return [f"{head} {tail}" for tail, head in product(tails, _whole(whole)[:2])]


def _cardinal(value: int) -> str:
    for size, name in _SCALES:
        if value >= size:
            count, rest = divmod(value, size)
            return f"{_cardinal(count)} {name} {_cardinal(rest)}" if rest else f"{_cardinal(count)} {name}"
    tens, units = divmod(value, 10)
    if not tens:
        return _UNITS[units]
    if units:
        return f"{_TENS[tens]} {_UNITS[units]}"
    return "አስር" if tens == 1 else _TENS[tens]


def _pair(digits: str) -> str:
    return _cardinal(int(digits)) if int(digits[0]) else _digit_by_digit(digits)


def _digit_by_digit(digits: str) -> str:
    return " ".join(_UNITS[int(digit)] for digit in digits)


def _with_suffix(reading: str, suffix: str) -> str:
    if not suffix.startswith("ኛ"):
        return attach(reading, suffix)
    last = pronounce(reading[-1])
    if is_vowel(last[-1]):
        return reading + suffix
    return reading[:-1] + ("ነ" if reading[-1] == "ኝ" else spell(last + pronounce("ለ")[1:])) + suffix
