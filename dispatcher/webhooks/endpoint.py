"""Where the API server reaches a kfleet process: at an address, or through a Service."""

from dataclasses import dataclass

from dispatcher.api.objects import Json

WEBHOOK_NAME = "kfleet-webhook"
"""The name of both webhook configurations, of the Service, and of the certificate's Secret."""
OUTSIDE_SERVICE = "kfleet-user-api"
"""The ExternalName Service that leads to the aggregated API of a manager outside the cluster."""


@dataclass(frozen=True)
class Address:
    host: str
    """An empty host means every network interface."""
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Endpoint:
    """The API server calls the webhooks at `address`, or through a Service if that is None."""

    namespace: str
    address: Address | None = None

    @property
    def host(self) -> str:
        return self.address.host if self.address else f"{WEBHOOK_NAME}.{self.namespace}.svc"

    @property
    def names(self) -> list[str]:
        """The host names that the serving certificate must cover.

        The API server always calls an aggregated API by the name of a Service.
        """
        outside = [f"{OUTSIDE_SERVICE}.{self.namespace}.svc"] if self.address else []
        return [self.host, *outside]

    def client_config(self, path: str, ca_bundle: str) -> Json:
        """The `clientConfig` of a webhook that is served at `path`."""
        if self.address:
            return {"url": f"https://{self.address}{path}", "caBundle": ca_bundle}
        service = {"namespace": self.namespace, "name": WEBHOOK_NAME, "port": 443, "path": path}
        return {"service": service, "caBundle": ca_bundle}
