import subprocess
import sys

DIMTS = [sys.executable, "-m", "dimts"]


def dimts(*arguments, status=0, **options):
    """Run the command as a user would, and check its exit status."""
    done = subprocess.run([*DIMTS, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    return done
