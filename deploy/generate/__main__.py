import asyncio

from deploy.generate import chart, examples, manifests, object_types, rights, values
from deploy.generate.files import ROOT, Files
from kfleet.cli import reference
from kfleet.sandbox.programs import find_helm


def write(files: Files) -> None:
    for path, text in files.items():
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            print(path.relative_to(ROOT))


async def main() -> None:
    write(await chart.build() | values.build() | rights.build() | examples.build())
    write(object_types.build())
    write({reference.PAGE: reference.render()})
    # Rendered from what has just been written.
    write(await manifests.build(await find_helm()))


asyncio.run(main())
