from kfleet.client.admin import manifests


def build(kind, name, namespace="", **fields):
    return manifests.build(kind, name, namespace) | fields
