# The default requests that `kfleet team add` gives a team, for a namespace that is set up by hand.
apiVersion: v1
kind: LimitRange
metadata:
  name: kfleet-defaults
spec:
  limits:
    - type: Container
      defaultRequest: {cpu: "1", memory: 512Mi}
