{{- $rules := .Files.Get "generated/roles.yaml" | fromYaml }}
{{- $name := include "kfleet.name" . }}
{{- $namespace := .Release.Namespace }}
{{- $manager := eq .Values.role "manager" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- range $kind, $granted := get $rules.processes .Values.role }}
{{- $home := ternary $namespace "" (eq $kind "Role") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $home }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "kfleet.labels" $ | nindent 4 }}
{{- $declared := ternary list (get $rules.declared $.Values.role) (eq $kind "Role") }}
rules: {{- include "kfleet.rules" (dict "root" $ "rules" $granted "declared" $declared) | nindent 2 }}
{{ include "kfleet.binding" (dict "root" $ "kind" $kind "name" $name "namespace" $home) }}
{{- end }}

{{- range get $rules.podPolicies .Values.role }}
---
apiVersion: {{ .apiVersion }}
kind: {{ .kind }}
metadata:
  name: {{ .metadata.name }}
  labels: {{- include "kfleet.labels" $ | nindent 4 }}
spec: {{- toYaml .spec | replace "RELEASE_NAMESPACE" $namespace | nindent 2 }}
{{- end }}

{{- range $role, $granted := $rules.unbound }}
{{- if or $manager (ne $role "kfleet-manager-secrets") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "kfleet.labels" $ | nindent 4 }}
rules: {{- include "kfleet.rules" (dict "root" $ "rules" $granted "declared" (get $rules.declared $role)) | nindent 2 }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kfleet-public
  namespace: {{ quote $namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
rules: {{- toYaml $rules.everyone | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kfleet-public
  namespace: {{ quote $namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kfleet-public
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated

{{- if $manager }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-history-reader
  labels: {{- include "kfleet.labels" . | nindent 4 }}
rules: {{- toYaml $rules.historyReader | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kfleet-history-reader
  labels: {{- include "kfleet.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kfleet-history-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-run-reader
  labels:
    {{- include "kfleet.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules: {{- toYaml $rules.runReader | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-file-user
  labels:
    {{- include "kfleet.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules: {{- toYaml $rules.fileUser | nindent 2 }}
{{ include "kfleet.binding" (dict "root" . "kind" "Role" "role" "extension-apiserver-authentication-reader" "name" $name "namespace" "kube-system") }}
{{- range .Values.secretNamespaces }}
{{ include "kfleet.binding" (dict "root" $ "kind" "ClusterRole" "name" "kfleet-manager-secrets" "namespace" .) }}
{{- end }}
{{- end }}
