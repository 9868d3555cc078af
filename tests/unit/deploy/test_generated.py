from deploy.generate import chart, examples, object_types, rights, values
from deploy.generate.files import CHART, ROOT
from dispatcher.api.definitions import build_crds
from dispatcher.api.kinds import CRD
from dispatcher.api.objects import name_of
from dispatcher.server.rbac import shipped_roles as roles


async def test_what_is_generated_from_the_code_is_current():
    files = await chart.build() | values.build() | rights.build() | examples.build()
    files |= object_types.build()
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    stale += [path for path in (CHART / "generated").rglob("*.yaml") if path not in files]
    assert not [str(path.relative_to(ROOT)) for path in stale], "run `make generate`"


def test_a_process_may_patch_just_the_crds_that_it_converts():
    [rule] = [each for each in roles.process_rules("agent") if each.kind is CRD and each.names]
    crds = build_crds(conversion={}, serve_v1beta1_workloads=True)
    assert set(rule.names) == set(map(name_of, crds))


def test_merging_rules_neither_adds_nor_loses_a_right():
    def rights_in(entries):
        return {
            (each["apiGroups"][0], resource, verb, name)
            for each in entries
            for resource in each["resources"]
            for verb in each["verbs"]
            for name in each.get("resourceNames", [""])
        }

    for rules in (roles.process_rules("manager"), roles.rules_of(roles.BATCH_ADMIN_FEATURES)):
        assert rights_in(roles.merged_rules(rules)) == rights_in(rule.to_json() for rule in rules)
