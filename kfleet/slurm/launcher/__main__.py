"""The init container's command. It copies the launcher into a folder that the job mounts."""

import shutil
import sys
from pathlib import Path

_COMMANDS = ("srun", "scontrol")
# Sweeps use this script too, so it belongs to the client library.
_TASK_ID_SCRIPT = Path(__file__).parents[2] / "client/submit/task_id.sh"


def install(folder: Path, busybox: str) -> None:
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin").chmod(0o755)
    copies = {folder / "busybox": Path(busybox)}
    for script in (*Path(__file__).parent.glob("*.sh"), _TASK_ID_SCRIPT):
        place = folder / "bin" / script.stem if script.stem in _COMMANDS else folder / script.name
        copies[place] = script
    for place, source in copies.items():
        shutil.copyfile(source, place)
        place.chmod(0o755)


if __name__ == "__main__":
    install(Path(sys.argv[1]), shutil.which("busybox") or sys.exit("This image has no busybox."))
