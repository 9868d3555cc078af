import pytest

from dispatcher.api.kinds import CONFIG_MAP, PERSISTENT_VOLUME_CLAIM, SECRET, SERVICE_ACCOUNT
from dispatcher.api.objects import clone
from dispatcher.integrations.references import (
    MAX_REFERENCES,
    Need,
    Reference,
    excess,
    references_of,
    rename,
    written_storage,
)

X = {"name": "x"}


def volume(**source):
    return {"volumes": [{"name": "v", **source}]}


def variable(**source):
    return {"containers": [{"env": [{"name": "A", "value": "x"}, {"valueFrom": source}]}]}


PLACES = [
    (CONFIG_MAP, volume(configMap=X)),
    (CONFIG_MAP, volume(projected={"sources": [{"downwardAPI": {}}, {"configMap": X}]})),
    (CONFIG_MAP, {"containers": [{"envFrom": [{"configMapRef": X}]}]}),
    (CONFIG_MAP, {"initContainers": [{"envFrom": [{"configMapRef": X}]}]}),
    (CONFIG_MAP, variable(configMapKeyRef=X)),
    (SECRET, volume(secret={"secretName": "x"})),
    (SECRET, volume(projected={"sources": [{"secret": X}]})),
    (SECRET, volume(csi={"driver": "d", "nodePublishSecretRef": X})),
    (SECRET, volume(cephfs={"secretRef": X})),
    (SECRET, volume(azureFile={"secretName": "x"})),
    (SECRET, {"containers": [{"envFrom": [{"secretRef": X}]}]}),
    (SECRET, variable(secretKeyRef=X)),
    (SECRET, {"imagePullSecrets": [X]}),
    (PERSISTENT_VOLUME_CLAIM, volume(persistentVolumeClaim={"claimName": "x"})),
    (SERVICE_ACCOUNT, {"serviceAccountName": "x"}),
    (SERVICE_ACCOUNT, {"serviceAccount": "x"}),
]


@pytest.mark.parametrize(("kind", "spec"), PLACES)
def test_every_reference_is_found_and_renamed(kind, spec):
    templates = [{"spec": clone(spec)}]
    assert list(references_of(templates)) == [Reference(kind, "x")]

    rename(templates, {Reference(kind, "x"): "y", Reference(kind, "y"): "z"})

    assert list(references_of(templates)) == [Reference(kind, "y")]


@pytest.mark.parametrize(
    "spec",
    [
        {"serviceAccountName": "default"},
        {"imagePullSecrets": [{}]},
        volume(emptyDir={}),
        volume(configMap={"name": "kube-root-ca.crt"}),
        variable(fieldRef={"fieldPath": "metadata.name"}),
    ],
)
def test_what_every_cluster_has_is_no_reference(spec):
    assert references_of([{"spec": spec}]) == {}


def test_a_secret_is_not_renamed_for_a_config_map_of_the_same_name():
    templates = [{"spec": volume(secret={"secretName": "x"})}]
    rename(templates, {Reference(CONFIG_MAP, "x"): "y"})
    assert list(references_of(templates)) == [Reference(SECRET, "x")]


def test_the_strongest_need_in_any_pod_set_counts():
    optional = {"spec": volume(secret={"secretName": "x", "optional": True})}
    pulling, required = {"spec": {"imagePullSecrets": [X]}}, {"spec": variable(secretKeyRef=X)}
    assert list(references_of([optional]).values()) == [Need.OPTIONAL]
    assert list(references_of([pulling, optional]).values()) == [Need.FOR_PULLING]
    assert list(references_of([optional, required, pulling]).values()) == [Need.REQUIRED]


def test_only_config_maps_and_secrets_count_towards_the_limit():
    most = [Reference(SECRET, str(number)) for number in range(MAX_REFERENCES)]
    assert not excess([*most, Reference(PERSISTENT_VOLUME_CLAIM, "x")])
    assert "33 ConfigMaps and Secrets" in excess([*most, Reference(CONFIG_MAP, "x")])


@pytest.mark.parametrize(
    ("source", "container", "written"),
    [
        ({"persistentVolumeClaim": {"claimName": "x"}}, {"volumeMounts": [{"name": "v"}]}, ["x"]),
        ({"persistentVolumeClaim": {"claimName": "x"}}, {"volumeDevices": [{"name": "v"}]}, ["x"]),
        ({"hostPath": {"path": "/data"}}, {"volumeMounts": [{"name": "v"}]}, ["/data"]),
        ({"hostPath": {"path": "/data"}}, {"volumeMounts": [{"name": "v", "readOnly": True}]}, []),
        ({"hostPath": {"path": "/data"}}, {"volumeMounts": [{"name": "other"}]}, []),
        ({"hostPath": {"path": "/s", "type": "Socket"}}, {"volumeMounts": [{"name": "v"}]}, []),
        ({"emptyDir": {}}, {"volumeMounts": [{"name": "v"}]}, []),
        (
            {"persistentVolumeClaim": {"claimName": "x", "readOnly": True}},
            {"volumeMounts": [{"name": "v"}]},
            [],
        ),
    ],
)
def test_only_storage_that_is_mounted_for_writing_counts(source, container, written):
    assert written_storage([{"spec": {**volume(**source), "containers": [container]}}]) == written
