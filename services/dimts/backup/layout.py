"""What an archive's members are called. A blob has its key for a name, and follows the record that it belongs to."""

from dimts.core.domain import keys

RECORDS = "catalog/"  # then the table's name, and JSON lines in numbered parts
LANGUAGE_MODEL, LANGUAGE_CHOICE = "language/model", "language/choice.json"

# In the order in which the work makes them. A download is deleted only when all the others are there.
RECORDING_BLOBS = (
    keys.download,
    keys.captions,
    keys.fingerprint,
    keys.spans,
    keys.playback,
    keys.transcript,
    keys.correction,
)


def records_name(table: str, part: int) -> str:
    return f"{RECORDS}{table}/{part}.jsonl"
