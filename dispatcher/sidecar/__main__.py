"""The first init container's command. It copies busybox and the script into a shared volume."""

import shutil
import sys
from pathlib import Path


def install(folder: Path, busybox: Path) -> None:
    for source, name in ((busybox, "busybox"), (Path(__file__).with_name("files.sh"), "files.sh")):
        shutil.copyfile(source, folder / name)
        (folder / name).chmod(0o755)


if __name__ == "__main__":
    install(
        Path(sys.argv[1]), Path(shutil.which("busybox") or sys.exit("This image has no busybox."))
    )
