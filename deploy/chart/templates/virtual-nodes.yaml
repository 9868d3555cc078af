{{- if include "kfleet.hasVirtualNodes" . }}
{{- $generated := (.Files.Get "generated/roles.yaml" | fromYaml).virtualNodes }}
{{- if and .Values.hostNetwork (eq (int .Values.virtualNodes.port) 10250) }}
{{- fail "with hostNetwork, the node's own kubelet has port 10250; choose another virtualNodes.port" }}
{{- end }}
# This role owns the virtual Nodes, so they are deleted with it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-virtual-nodes
  labels: {{- include "kfleet.labels" . | nindent 4 }}
rules:
  {{- toYaml $generated.manager | nindent 2 }}
  {{- with .Values.virtualNodes.signerName }}
  {{- toYaml $generated.certificates | nindent 2 }}
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [{{ quote . }}]
    verbs: [approve]
  {{- end }}
{{ include "kfleet.binding" (dict "root" . "kind" "ClusterRole" "name" "kfleet-virtual-nodes") }}
{{- range $generated.policies }}
---
apiVersion: {{ .apiVersion }}
kind: {{ .kind }}
metadata:
  name: {{ .metadata.name }}
  labels: {{- include "kfleet.labels" $ | nindent 4 }}
spec: {{- toYaml .spec | replace "RELEASE_NAMESPACE" $.Release.Namespace | nindent 2 }}
{{- end }}
{{- end }}
