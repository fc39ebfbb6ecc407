"""Packs a small data folder, as this version writes it, for tests/stored/: `make_stored_collection.py NAME.zip`.

Add one whenever a stored format changes. Never make an old one again: it stands for the folders that users have.
"""

import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from dimts.core.speech import bundled

HOME = """<title>የምሳሌ ሬዲዮ</title><p>የኢትዮጵያ መንግሥት ዛሬ በአዲስ አበባ ከተማ ስለ ትምህርት ጉዳይ መግለጫ መስጠቱን አስታውቋል።</p>
<audio src="news.opus"></audio><audio src="farming.opus"></audio><audio src="health.opus"></audio>
<a href="private/page.html">ሌላ ገጽ</a>"""
CORRECTED = "በዚህ ሳምንት የቡና ዋጋ በይርጋጨፌ ገበያ ላይ ጨምሯል። አርሶ አደሮች ምርታቸውን ወደ አዲስ አበባ እየላኩ ነው።"


def fill(data: Path, station: str, correction: Path) -> None:
    for arguments in (
        ["add", station, "--delay", "0"],
        ["correct", f"{station}farming.opus", str(correction)],
        ["remove", f"{station}health.opus", "--reason", "the speaker asked"],
        ["remove", f"{station}private/"],
        ["keys", "create", "a partner"],
        ["sources", "pause", station],  # its port is somebody else's by the time that a test opens it
    ):
        subprocess.run([sys.executable, "-m", "dimts", *arguments, "--data", data], check=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        site, data, correction = (Path(folder, name) for name in ("site", "data", "corrected.txt"))
        shutil.copytree(bundled.SAMPLE, site)
        (site / "private").mkdir()
        (site / "private" / "page.html").write_text("<title>ሌላ ገጽ</title>", "utf-8")
        (site / "index.html").write_text(HOME, "utf-8")
        correction.write_text(CORRECTED, "utf-8")
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            fill(data, f"http://127.0.0.1:{server.server_port}/", correction)
            server.shutdown()
        with ZipFile(sys.argv[1], "x", ZIP_DEFLATED) as packed:
            for path in sorted(data.rglob("*")):
                if path.is_file():
                    packed.write(path, path.relative_to(data))


if __name__ == "__main__":
    main()
