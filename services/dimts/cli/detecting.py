"""The work and the output of `dimts detect`."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from dimts.core.domain.errors import DimtsError
from dimts.core.runtime.child import Child
from dimts.detector.examination import Findings, examine
from dimts.detector.verdict import Policy


async def detect_files(files: Sequence[Path], min_share: float, threads: int, *, as_json: bool) -> int:
    status = 0
    with closing(Child()) as child:
        for path in files:
            try:
                findings = await child.call(examine, lambda _: None, path, Policy(min_share), threads=threads)
            except DimtsError as error:
                status = 1
                print(f"dimts: {path}: {error}", file=sys.stderr)
                if as_json:
                    print(json.dumps({"path": str(path), "accepted": False, "error": str(error)}, ensure_ascii=False))
            else:
                print(_json_line(path, findings) if as_json else f"{path}: {_summary(findings)}", flush=True)
    return status


def _json_line(path: Path, findings: Findings) -> str:
    verdict = findings.verdict
    row = {
        "path": str(path),
        "duration_seconds": findings.duration_ms / 1000,
        "speech_seconds": verdict.speech_ms / 1000,
        "amharic_share": verdict.amharic_share,
        "accepted": not verdict.refusal,
        "doubtful": verdict.doubtful,
        "reason": verdict.refusal,
        "damaged_packets": findings.damaged_packets,
        "spans": [
            {"kind": span.kind, "start_seconds": span.start_ms / 1000, "end_seconds": span.end_ms / 1000}
            for span in findings.spans
        ],
    }
    return json.dumps(row, ensure_ascii=False)


def _summary(findings: Findings) -> str:
    verdict = findings.verdict
    outcome = f"refused: {verdict.refusal}" if verdict.refusal else "kept in doubt" if verdict.doubtful else "kept"
    facts = [f"{verdict.speech_ms / 1000:.0f} s of speech in {findings.duration_ms / 1000:.0f} s"]
    if not verdict.refusal:
        facts.append(f"{verdict.amharic_share:.0%} Amharic")
    if findings.damaged_packets:
        facts.append(f"damaged packets: {findings.damaged_packets}")
    return f"{outcome} ({', '.join(facts)})"
