from dispatcher.api.kinds import JOB
from tests.e2e.admin.conftest import TEAM, WORKER, install_agent
from tests.e2e.support.tutorials import follow_tutorial
from tests.e2e.users.conftest import user_api_is_served


async def test_the_administrators_tutorial_does_what_it_shows(kfleet, manager, worker):
    await install_agent(worker)
    await user_api_is_served(manager)

    names = {"gpu-admin": WORKER, "gpu": WORKER}
    await follow_tutorial("docs/operators/tutorial.md", kfleet.kubeconfig, names)

    assert manager.history.runs(TEAM)[-1].cluster == WORKER
    await manager.delete_all(JOB, TEAM)
