"""Made-up Ge'ez, from its grammar and common words: the only Ge'ez corpus at hand may not go into a bundled model.

The lists are model-written. The sentences mean nothing, but their words are shaped like Ge'ez.
"""

from random import Random

_PARTICLES = """
እስመ ከመ ውስተ ላዕለ ኀበ ምስለ እንዘ ሶበ አመ እስከ በእንተ እንበለ ዲበ ታሕተ ቅድመ ድኅረ እምድኅረ እምቅድመ እምኀበ እምነ እምዝ ማእከለ መንገለ ባሕቱ አላ
እመ ለእመ አኮ አልቦ ቦ ናሁ ነዋ ህየ ዝየ ይእዜ ይእዜኒ ዮም ካዕበ ዓዲ እንከ ኵሉ ኵሎ ኵላ ኵሎሙ ኵሎን ውእቱ ውእተ ይእቲ እሙንቱ ውእቶሙ አነ አንተ አንቲ
አንትሙ ንሕነ ዝንቱ ዘንተ ዛቲ እሉ እለ እንተ ሎቱ ላቲ ሎሙ ሊተ ለከ ለኪ ለነ ለክሙ ቦቱ ባቲ ቦሙ ብየ ብከ ከመዝ ከማሁ እፎ ምንት ምንተ መኑ አይቴ አሐዱ
አሐቲ ክልኤ ክልኤቱ ሠለስቱ ዐሠርቱ ጥቀ ፈድፋደ ዘልፈ ኦ እወ አሜን ይቤ ይቤሎ ይቤሎሙ ይቤሉ ይቤላ ትቤ ትቤሎ ይብል ይብሉ ኮነ ኮኑ ኮነት ይኩን ይከውን ሀሎ
ሀለወ ሀለዉ ሖረ ሖሩ መጽአ መጽኡ ርእየ ቦአ ወፅአ ሞተ ቆመ አውሥአ ተንሥአ ኀቤሁ ኀቤየ ኀቤከ ኀቤሆሙ ምስሌሁ ምስሌየ ምስሌከ ምስሌነ ላዕሌሁ ላዕሌነ
ላዕሌሆሙ እምኔሁ እምኔሆሙ ውስቴታ ቅድሜሁ በእንቲአሁ በእንቲአነ ዚአየ ዚአሁ አቡሁ አቡየ አቡከ እሙ እግዚኦ እግዚእየ እግዚእነ እግዚአብሔር በከመ ሶቤሃ
"""
_NOUNS = """
ንጉሥ ንግሥት መንግሥት ነገሥት ምድር ሰማይ ሰማያት ብሔር ሀገር ቤት ሕዝብ አሕዛብ ወልድ ውሉድ ደቂቅ ወለት ብእሲ ብእሲት ሰብእ አንስት መልአክ መላእክት ነቢይ
ነቢያት ካህን ካህናት ሐዋርያት ቅዱስ ቅድስት ቅዱሳን ጻድቃን መንፈስ ነፍስ ሥጋ ደም ልብ ቃል ስም ገጽ ርእስ እድ እገር አዕይንት ሕይወት ሞት ጽድቅ ኀጢአት ምሕረት
ስብሐት ክብር ኀይል ጥበብ ሃይማኖት ሕግ ትእዛዝ ኪዳን ታቦት መቅደስ መሥዋዕት ጸሎት በረከት ብርሃን ጽልመት ዕለት መዋዕል ሌሊት ዓመት ዓለም ፍኖት ባሕር ማይ
እሳት ደብር ዕፅ እብን ወርቅ ብሩር ንዋይ ኅብስት ወይን ዘርእ ገብር አግብርት ፀር አምላክ አማልክት ግብር ነገር መጽሐፍ መካን መንበር ሠራዊት አበው አኀው ዐቢይ
ሠናይ እኩይ ብዙኅ ንጹሕ ልዑል ሕያው ክቡር ካልእ ፍሥሓ ፍቅር ፈቃድ መድኀኒት እስራኤል ኢየሩሳሌም ጽዮን ግብጽ ዳዊት ሙሴ አብርሃም ያዕቆብ ክርስቶስ ማርያም አዳም
"""
_ROOTS = """
ገበረ ነበረ ነገረ ቀተለ ወለደ ወሀበ ሰመዐ ነሠአ በጸሐ ወረደ ዐረገ ሐነጸ ፈጠረ ነገሠ ሰገደ ጸሐፈ ዐቀበ ረከበ ኀደገ ኀደረ ፈቀደ መሀረ በለዐ ፈረሀ አመነ ሐየወ ደኀነ
ከበረ ቀደሰ ሰበሐ ጸወዐ ፈነወ አዘዘ ነጸረ ፈጸመ ወሰደ ወደቀ መለከ ሰአለ ኀለፈ ጸነዐ መሰለ ዘከረ ለበሰ ሰቀለ ቀረበ ረሐቀ ገበአ ሠረዐ ከሠተ መሐረ ፈተሐ ጸለየ ኀረየ
አኀዘ ከሀለ መለአ በረሀ ሐዘነ ፈሠሐ ጠፈአ ደመረ ኰነነ ተለወ ወደየ ሰመየ
"""
# The order of each of a root's three letters, with what stands before and after them.
_VERB_SHAPES = (
    ("", "111", ("", "", "ት")),
    ("", "161", ("", "ት")),
    ("", "112", ("", "", "ኒ")),
    ("", "117", ("", "ሙ")),
    ("", "116", ("ኩ", "ከ", "ኪ", "ነ", "ክሙ", "ኩከ", "ከኒ")),
    ("አ", "611", ("", "ት", "ኒ", "ነ")),
    ("አ", "617", ("", "ሙ")),
    ("ተ", "161", ("", "ት")),
    ("ተ", "162", ("",)),
    ("ይ ይ ይ ት እ ን ያ", "166", ("", "", "ከ", "ክሙ")),
    ("ይ ይ ት ን", "616", ("",)),
    ("ይ ይ ት ያ", "162", ("",)),
    ("ይ ይ ት ያ", "167", ("", "ሙ")),
    ("ይት ትት", "116", ("",)),
    ("", "137", ("", "ሙ")),
)
_OWNERS = ((2, ""), (4, ""), (7, "ሙ"), (6, "የ"), (6, "ከ"), (6, "ነ"), (6, "ክሙ"), (3, "ሁ"), (3, "ሆሙ"), (3, "ሃ"))
_NOUN_ENDINGS = ((6, ""),) * 5 + ((1, ""),) * 4 + _OWNERS


def made_up_sentence(rng: Random) -> list[str]:
    words = [rng.choices((_particle, _noun, _verb), (4, 4, 3))[0](rng) for _ in range(rng.randint(2, 14))]
    return [("ወ" if rng.random() < 0.22 else "") + word + rng.choices(("", "ሰ", "ኒ"), (50, 1, 1))[0] for word in words]


def _particle(rng: Random) -> str:
    return rng.choice(_PARTICLES.split())


def _noun(rng: Random) -> str:
    noun, (order, ending) = rng.choice(_NOUNS.split()), rng.choice(_NOUN_ENDINGS)
    if ord(noun[-1]) % 8 == 5:
        noun = noun[:-1] + _in_order(noun[-1], order) + ending
    return rng.choices(("", "ለ", "በ", "ዘ", "እም"), (20, 3, 3, 1, 1))[0] + noun


def _verb(rng: Random) -> str:
    root, (before, orders, after) = rng.choice(_ROOTS.split()), rng.choice(_VERB_SHAPES)
    stem = "".join(_in_order(letter, int(order)) for letter, order in zip(root, orders, strict=True))
    return rng.choices(("", "ዘ", "ኢ"), (10, 2, 1))[0] + rng.choice(before.split() or [""]) + stem + rng.choice(after)


def _in_order(letter: str, order: int) -> str:
    return chr(ord(letter) // 8 * 8 + order - 1)
