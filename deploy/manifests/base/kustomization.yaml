# What a removal keeps. Where Kueue's own CRDs are installed, take crds.yaml out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crds.yaml
