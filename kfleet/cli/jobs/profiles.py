"""`kfleet profiles`."""

from dispatcher.api.objects import name_of
from dispatcher.api.types import ApplicationProfile, SupportedMode
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, Output
from kfleet.cli.output import Column, Printer

app = new_app()

_VERBS = {"Job": "submit", "Slurm": "sbatch"}


@command(app, "kfleet profiles", "kfleet profiles -n team-a -o yaml")
async def profiles(connection: Connection, output: Output = None) -> None:
    """List the profiles that submit, sbatch and srun can start from."""
    from kfleet.client.submit.profiles import list_profiles, modes_of

    async with connection.open() as session:
        found = await list_profiles(session)
    images = found.images or {}

    def usable(profile: ApplicationProfile) -> dict[str, SupportedMode]:
        return {_VERBS[name]: mode for name, mode in modes_of(profile).items() if name in _VERBS}

    def image(profile: ApplicationProfile) -> str:
        absent = "" if found.images is None else "<no template>"
        named = (images.get(mode["template"], absent) for mode in usable(profile).values())
        return ",".join(dict.fromkeys(named))

    def volumes(profile: ApplicationProfile) -> str:
        return ",".join(profile.get("spec", {}).get("volumeBundles", ()))

    def required(profile: ApplicationProfile) -> str:
        return "; ".join(
            f"{verb} --{' --'.join(mode['requiredFlags'])}"
            for verb, mode in usable(profile).items()
            if mode.get("requiredFlags")
        )

    columns: list[Column[ApplicationProfile]] = [
        Column("NAME", name_of),
        Column("FOR", lambda profile: ",".join(usable(profile))),
        Column("IMAGE", image),
        Column("VOLUMES", volumes),
        Column("REQUIRES", required),
    ]
    empty = f'There is no profile in namespace "{session.namespace}".'
    Printer(output, columns).print_list(found.profiles, if_empty=empty)
