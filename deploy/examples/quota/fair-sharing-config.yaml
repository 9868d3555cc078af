# For `kfleet manager --config` or `kfleet agent --config`, not for kubectl. Either part works alone.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
admissionFairSharing:
  usageHalfLifeTime: 168h
  usageSamplingInterval: 5m
  resourceWeights:
    cpu: 1
    memory: 0
metrics:
  enableClusterQueueResources: true
