import yaml

from tests.e2e.support.tutorials import follow_tutorial


async def test_the_researchers_tutorial_does_what_it_shows(researcher, queues, namespace):
    await queues.dispatching({"on-prem": 8})
    kubeconfig = yaml.safe_load(researcher.kubeconfig.read_text())
    kubeconfig["contexts"][0]["context"]["namespace"] = namespace
    researcher.kubeconfig.write_text(yaml.safe_dump(kubeconfig))

    await follow_tutorial("docs/users/tutorial.md", researcher.kubeconfig, {})
