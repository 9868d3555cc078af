"""CEL expressions with which the API server decides whether to call a webhook."""

from dispatcher.api.kinds import Kind


def may_patch(kind: Kind, subresource: str = "") -> str:
    """True if whoever sends the request may patch this kind in the request's namespace."""
    resource = f"authorizer.group('{kind.group}').resource('{kind.plural}')"
    if subresource:
        resource += f".subresource('{subresource}')"
    return f"{resource}.namespace(request.namespace).check('patch').allowed()"


def controlled_by(kind: Kind, subject: str = "object") -> str:
    return (
        f"{subject}.metadata.?ownerReferences.orValue([]).exists(owner,"
        " owner.?controller.orValue(false)"
        f" && owner.kind == '{kind.name}' && owner.apiVersion.startsWith('{kind.group}'))"
    )
