apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - claim.yaml
  - kfleet.yaml
images:
  - name: kfleet
    # Where you pushed the image.
    newName: kfleet
replacements:
  # sbatch starts scripts with the same image.
  - source:
      kind: Deployment
      name: kfleet-manager
      fieldPath: spec.template.spec.containers.0.image
    targets:
      - select:
          kind: ConfigMap
          name: kfleet-launcher
        fieldPaths:
          - data.image
