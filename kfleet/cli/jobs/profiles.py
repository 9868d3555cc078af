"""`kfleet profiles`."""

from dispatcher.api.kinds import APPLICATION_PROFILE, JOB_TEMPLATE
from dispatcher.api.objects import Json, name_of
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, Output
from kfleet.cli.output import Column, Printer

app = new_app()

_VERBS = {"Job": "submit", "Slurm": "sbatch"}


@command(app, "kfleet profiles", "kfleet profiles -n team-a -o yaml")
async def profiles(connection: Connection, output: Output = None) -> None:
    """List the profiles that submit, sbatch and srun can start from."""
    from kfleet.client.submit.profiles import modes_of

    async with connection.open() as session:
        found = await session.client.list(APPLICATION_PROFILE, session.namespace)
        templates = await session.list_if_allowed(JOB_TEMPLATE, session.namespace)
    images = {name_of(each): _image_of(each) for each in templates or ()}

    def usable(profile: Json) -> dict[str, Json]:
        return {_VERBS[name]: mode for name, mode in modes_of(profile).items() if name in _VERBS}

    def image(profile: Json) -> str:
        absent = "" if templates is None else "<no template>"
        named = (images.get(mode["template"], absent) for mode in usable(profile).values())
        return ",".join(dict.fromkeys(named))

    def required(profile: Json) -> str:
        return "; ".join(
            f"{verb} --{' --'.join(mode['requiredFlags'])}"
            for verb, mode in usable(profile).items()
            if mode.get("requiredFlags")
        )

    columns: list[Column[Json]] = [
        Column("NAME", name_of),
        Column("FOR", lambda each: ",".join(usable(each))),
        Column("IMAGE", image),
        Column("VOLUMES", lambda each: ",".join(each.get("spec", {}).get("volumeBundles", ()))),
        Column("REQUIRES", required),
    ]
    empty = f'There is no profile in namespace "{session.namespace}".'
    Printer(output, columns).print_list(found, if_empty=empty)


def _image_of(template: Json) -> str:
    try:
        return str(template["template"]["spec"]["template"]["spec"]["containers"][0]["image"])
    except (LookupError, TypeError):
        return ""
