"""The keys of Kueue's configuration that kfleet accepts with a warning, by their dotted path."""


def _under(section: str, keys: str) -> set[str]:
    return {section, *(f"{section}.{key}" for key in keys.split())}


_COMMON = {
    *_under("clientConnection", "qps burst"),
    *_under("controller", "groupKindConcurrency cacheSyncTimeout"),
    *_under("health", "healthProbeBindAddress readinessEndpointName livenessEndpointName"),
    *_under("internalCertManagement", "enable webhookServiceName webhookSecretName"),
    *_under("tls", "minVersion cipherSuites curvePreferences"),
    *_under("webhook", "port host certDir"),
    "featureGates",
    "metrics.customLabels",
    "pprofBindAddress",
    "resources.deviceClassMappings.sources",
}

IGNORED_KEYS = {
    "v1beta1": {
        *_COMMON,
        *_under("integrations.podOptions", "namespaceSelector podSelector"),
        *_under("queueVisibility", "clusterQueues updateIntervalSeconds"),
        *_under("queueVisibility.clusterQueues", "maxCount"),
    },
    "v1beta2": {
        *_COMMON,
        *_under("multiKueue.clusterProfile", "accessProviders credentialsProviders"),
        *_under("visibilityServer", "bindAddress bindPort"),
        "resources.quotaCheckStrategy",
        "waitForPodsReady.maxTimeoutOnWorkload",
        "waitForPodsReady.unscheduledTimeout",
    },
}
