"""A small made-up radio archive for the search page, and a real server for it.

Its audio is a tone whose pitch tells the time, so a test can hear which second is playing.
"""

import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

import numpy as np

from dimts.core.audio.encode import write_playback
from dimts.core.audio.samples import RATE
from dimts.core.backends.embedded import open_store
from dimts.core.domain import keys
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.transcript import Origin, Transcript, Word
from dimts.core.speech.lattices import spelled_lattice
from support.collection import Collection, id_of
from support.command import DIMTS

WORD_MS = 500
LOWEST_HZ, HZ_PER_SECOND, TONE_SECONDS = 300, 5, 600
HOSTILE = '=1+1 <script>alert(1)</script> "><img src=x onerror=alert(2)> & \x0b\u202e'

# Second, and what is said from it. A word that ends in ~ is doubtful; `heard|written` is one the transcript got wrong.
FARMING = {
    1: "ጤና ይስጥልኝ አድማጮቻችን እንዴት ሰነበታችሁ። በዛሬው ዝግጅታችን ወደ ሲዳማ~ ተጉዘን አርሶ አደሮችን አነጋግረናል።",
    12: "ዘንድሮ ዝናቡ በወቅቱ በመዝነቡ ምርቱ ጥሩ እንደሆነ ነግረውናል። ማሳቸውንም~ አዙረው አሳይተውናል።",
    60: "ባለፉት ሦስት ወራት የቡና ዋጋ በዓለም ገበያ ከፍ ብሏል። ነጋዴዎችም ወደ መንደሩ መምጣት ጀምረዋል።",
    180: "አርሶ አደሮቹ እንደሚሉት የቡና ዋጋ ቢጨምርም የማዳበሪያ~ ወጪው ከብዷቸዋል።",
    300: "ልጆቻቸው ትምህርት ቤት ለመድረስ ሁለት ሰዓት በእግር ይጓዛሉ። መንገዱ በክረምት ይበላሻል።",
    500: "በሚቀጥለው ዓመት የቡና ዋጋ ይረጋጋል ተብሎ ይጠበቃል። አብራችሁን ስለቆያችሁ እናመሰግናለን።",
}
MARKET = {
    2: "የሳምንቱን የገበያ ውሎ እንቃኛለን። ጤፍ እና ሽንኩርት ካለፈው ሳምንት ቀንሰዋል።",
    20: "በአዲስ አበባ መርካቶ የቡና ዋጋ በኪሎ ሃምሳ ብር ጨምሯል።",
    35: "ሸማቾች ማኅበራቱ አቅርቦቱን እንዲያሻሽሉ ጠይቀዋል።",
}
CEREMONY = {
    3: "እናቶች ጠዋት ጠዋት ጎረቤት ጠርተው የቡና ሥርዓቱን ይጀምራሉ። ፍሬው ታጥቦ ይቆላል ከዚያም ይወቀጣል።",
    14: "አቦል ቶና እና በረካ ተብለው ሦስት ጊዜ ይቀዳል። ፈንዲሻ ይቀርባል እጣንም ይጨሳል። ጨዋታው እስከ ረፋድ ይዘልቃል።",
    30: "ወጣቶችም ይህንን ልማድ ከወላጆቻቸው ተምረው በከተማ ውስጥ ቀጥለውታል። ስኒው እና ጀበናው ከሸክላ ይሠራሉ።",
    70: "ይህ ባህል ለእኛ ትልቅ ዋጋ አለው ይላሉ ወይዘሮ አልማዝ።",
}
SCHOOL = {
    2: "በገጠር ቀበሌዎች አዲስ ትምህርት ቤት ተከፍቶ ተማሪዎችን መቀበል ጀምሯል።",
    15: "መምህራኑ ከባሕር ዳር እና ከደብረማርቆስ|ከደብር_ማር_ቆርሶ መጥተዋል። ሰላም ለሁላችሁ ይሁን።",
}


def second_of(pitch_hz):
    return (pitch_hz - LOWEST_HZ) / HZ_PER_SECOND


def tone(seconds):
    for start in range(0, seconds, 10):
        at = (start + np.arange(min(10, seconds - start) * RATE) / RATE) % TONE_SECONDS
        yield (0.3 * np.sin(2 * np.pi * (LOWEST_HZ * at + HZ_PER_SECOND * at**2 / 2))).astype(np.float32)


def transcript_of(script, origin=Origin.MACHINE):
    heard, written = [], []
    for second, text in script.items():
        for place, word in enumerate(text.split()):
            start = second * 1000 + place * WORD_MS
            said, _, shown = word.rstrip("~").partition("|")
            heard.append(Word(said, start, start + WORD_MS - 20))
            parts = (shown or said).split("_")
            step, confidence = (WORD_MS - 20) // len(parts), 0.3 if shown or word.endswith("~") else 0.95
            written += [
                Word(part, start + n * step, start + (n + 1) * step, confidence) for n, part in enumerate(parts)
            ]
    return Transcript(tuple(written), spelled_lattice(heard), origin)


def put(collection, name, script, seconds, *, day=None, origin=Origin.MACHINE, sound=None, **facts):
    published_at = datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() if day else None
    said, store = transcript_of(script, origin), collection.store
    recording_id = collection.submit(name, said, duration_ms=seconds * 1000, published_at=published_at, **facts)
    write_playback(sound or tone(seconds), seconds * 1000, store.scratch / "copy")
    store.blobs.move_in(keys.playback(recording_id), store.scratch / "copy")


def build(data):
    radio = {"source_id": "radio", "source_name": "የምሳሌ ሬዲዮ", "page_url": "https://radio.example/programme?a=1&b=2"}
    podcast = {"source_id": "podcast", "source_name": "ወግ ፖድካስት", "page_url": "https://podcast.example/episode"}
    folder = {"source_id": "folder", "source_name": "ማኅደር", "local_path": "/private/archive/a.wav"}
    hostile = {"source_id": "hostile", "source_name": HOSTILE, "page_url": "javascript:alert(3)"}
    with open_store(data) as store:
        collection = Collection(store, data)
        add = partial(put, collection)
        add("hostile", {1: "አደገኛ <b>ርዕስ</b> ]]> ተገኘ"}, 5, title=HOSTILE, description=HOSTILE, **hostile)
        for number in range(1, 13):
            add(f"weather {number}", {1: "ነገ ከባድ ውርጭ ይጠበቃል"}, 4, title=f"የአየር ሁኔታ {number}", **folder)
        add("school", SCHOOL, 30, title="አዲሱ የትምህርት ዘመን", day="2023-09-16", **radio)
        add("ceremony", CEREMONY, 90, title="ከአቦል እስከ በረካ", day="2024-01-20", **podcast)
        collection.settle()
        add("market", MARKET, 45, title="የገበያ ውሎ", day="2023-11-04", origin=Origin.PUBLISHER, **podcast)
        collection.settle()
        add("farming", FARMING, 540, title="ግብርና እና ገበያ፦ የዘንድሮው ምርት", day="2024-03-09", **radio)
        collection.settle()
        store.submit(Recording(id=id_of("removed"), state=State.REMOVED))
    return data


@contextmanager
def served(data, *flags):
    """The address of a `dimts serve` of that data folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--data", data, "--port", port, "--grpc-port", 0, "--operator-port", 0, "--rate-limit", 0, *flags]
    with subprocess.Popen([*DIMTS, "serve", *map(str, options)], stdout=subprocess.DEVNULL) as server:
        try:
            while not _answers(address := f"http://127.0.0.1:{port}"):
                assert server.poll() is None, "dimts serve did not start"
                time.sleep(0.1)
            yield address
        finally:
            server.terminate()


def _answers(address):
    try:
        urllib.request.urlopen(f"{address}/robots.txt").close()
    except OSError:
        return False
    return True
