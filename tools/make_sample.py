"""Writes the bundled sample: three short programmes that espeak-ng reads from model-written sentences."""

from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.speech import bundled
from dimts.training.synthetic import speak

# File name: title, espeak-ng's voice variant, sentences
PROGRAMMES = {
    "news": (
        "የዕለቱ ዜና (synthetic voice)",
        "",
        [
            "እንደምን አመሻችሁ የዕለቱን ዜና እናቀርባለን",
            "በአዲስ አበባ ከተማ አዲስ ሆስፒታል ተመርቆ ሥራ ጀመረ",
            "የትምህርት ሚኒስቴር ለተማሪዎች ተጨማሪ መጻሕፍት እንደሚያከፋፍል አስታወቀ",
            "የኢትዮጵያ ብሔራዊ ቡድን የወዳጅነት ጨዋታውን አሸነፈ",
        ],
    ),
    "farming": (
        "ግብርና እና ገበያ (synthetic voice)",
        "+f2",
        [
            "በዚህ ሳምንት የቡና ዋጋ በገበያ ላይ ጨምሯል",
            "አርሶ አደሮች ምርታቸውን ወደ አዲስ አበባ እየላኩ ነው",
            "ባለሙያዎች ገበሬዎች ውሃን በአግባቡ እንዲጠቀሙ መክረዋል",
            "በሚቀጥሉት ቀናት ከፍተኛ ዝናብ እንደሚጥል ይጠበቃል",
        ],
    ),
    "health": (
        "ጤና ለሁሉም (synthetic voice)",
        "+m3",
        [
            "የዛሬው ፕሮግራማችን ስለ ሕፃናት ጤና ነው",
            "ወላጆች ልጆቻቸውን በወቅቱ ማስከተብ አለባቸው",
            "በጎንደር ከተማ የሚገኘው ሆስፒታል ነጻ ምርመራ እየሰጠ ነው",
            "ንጹህ ውሃ መጠጣት ብዙ በሽታዎችን ይከላከላል",
        ],
    ),
}


def main() -> None:
    bundled.SAMPLE.mkdir(exist_ok=True)
    pause = np.zeros(RATE // 2, np.float32)
    for name, (title, variant, sentences) in PROGRAMMES.items():
        parts = [pause]
        with TemporaryDirectory() as scratch:
            for sentence in sentences:
                speak(sentence, Path(scratch, "sentence.wav"), variant=variant)
                parts += [0.8 * read_samples(Path(scratch, "sentence.wav")), pause]
        frame = av.AudioFrame.from_ndarray(np.concatenate(parts)[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        with av.open(bundled.SAMPLE / f"{name}.opus", "w") as file:
            file.metadata["title"] = title
            stream = file.add_stream("libopus", rate=RATE, layout="mono", bit_rate=24_000)
            file.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    main()
