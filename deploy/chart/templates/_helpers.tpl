{{/* A cluster runs one kfleet, so no name depends on the release's. */}}
{{- define "kfleet.name" -}}
kfleet-{{ .Values.role }}
{{- end }}

{{- define "kfleet.selectorLabels" -}}
app.kubernetes.io/name: kfleet
app.kubernetes.io/component: {{ .Values.role }}
{{- end }}

{{- define "kfleet.labels" -}}
{{ include "kfleet.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- if and .Values.controlPlaneLabel .Values.admission }}
control-plane: controller-manager
{{- end }}
{{- end }}

{{- define "kfleet.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* Empty when the metrics have no port of their own. */}}
{{- define "kfleet.metricsPort" -}}
{{ (.Values.config.metrics | default dict).bindAddress | toString | regexFind ":[0-9]+$" | trimPrefix ":" }}
{{- end }}

{{/* Empty unless this is a manager with virtual Nodes. */}}
{{- define "kfleet.hasVirtualNodes" -}}
{{ if and (eq .Values.role "manager") .Values.virtualNodes.enabled }}true{{ end }}
{{- end }}

{{- define "kfleet.configuration" -}}
{{- $header := dict "apiVersion" "config.kueue.x-k8s.io/v1beta2" "kind" "Configuration" }}
{{- $configuration := merge (dict "namespace" .Release.Namespace) (deepCopy .Values.config) $header }}
{{- if and (gt (int .Values.replicas) 1) (not (dig "leaderElection" "leaderElect" true $configuration)) }}
{{- fail "config.leaderElection.leaderElect is false, so replicas must be 1" }}
{{- end }}
{{- if include "kfleet.hasVirtualNodes" . }}
{{- $configuration = mergeOverwrite $configuration (dict "kfleet" (dict "virtualNodes" .Values.virtualNodes)) }}
{{- else if dig "kfleet" "virtualNodes" "enabled" false $configuration }}
{{- fail "set virtualNodes.enabled on the manager, which also grants the rights, and not config.kfleet.virtualNodes" }}
{{- end }}
{{- toYaml $configuration }}
{{- end }}

{{/* Takes the root context, a role's kind and name, and the binding's own name, namespace and account. */}}
{{- define "kfleet.binding" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "kfleet.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .role | default .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account | default (include "kfleet.name" .root) }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* Takes an entry of config.kfleet.jobKinds and a list with placeholders. Gives the list as JSON. */}}
{{- define "kfleet.declare" -}}
{{- range $key := list "apiVersion" "kind" "plural" "suspend" }}
{{- if not (get $.kind $key) }}
{{- fail (printf "each entry of config.kfleet.jobKinds needs %s" $key) }}
{{- end }}
{{- end }}
{{- $suspend := replace "." ".?" .kind.suspend }}
{{- $managedBy := replace "." ".?" (.kind.managedBy | default "spec.managedBy") }}
{{- toJson (.items | default list) | replace "declared.group" (dir .kind.apiVersion) | replace "declaredversion" (base .kind.apiVersion) | replace "declaredplural" .kind.plural | replace "spec.?declaredSuspend" $suspend | replace "spec.?declaredManagedBy" $managedBy }}
{{- end }}

{{/* Takes the root context, a role's rules, and those that it needs for each declared kind of job. */}}
{{- define "kfleet.rules" -}}
{{- $rules := .rules }}
{{- range dig "kfleet" "jobKinds" list .root.Values.config }}
{{- $rules = concat $rules (include "kfleet.declare" (dict "kind" . "items" $.declared) | fromJsonArray) }}
{{- end }}
{{- toYaml $rules }}
{{- end }}

{{- define "kfleet.archiveLabels" -}}
app.kubernetes.io/name: kfleet
app.kubernetes.io/component: archive
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Empty when both the files and the database are kept elsewhere. */}}
{{- define "kfleet.archiveNeedsClaim" -}}
{{- if not (and (dig "kfleet" "archive" "store" "" .Values.config) .Values.archive.databaseSecret) }}true{{ end }}
{{- end }}

{{/*
"installed", "unwanted", or "no storage". A claim that nothing can bind would keep `helm install
--wait` from succeeding, so the archive is left out then. `helm template` sees no cluster, and
assumes that there is storage.
*/}}
{{- define "kfleet.archive" -}}
{{- $archive := .Values.archive }}
{{- if not (and (eq .Values.role "manager") $archive $archive.enabled) }}unwanted
{{- else if or $archive.storageClass $archive.existingClaim (not (include "kfleet.archiveNeedsClaim" .)) }}installed
{{- else }}
{{- $hasStorage := or (not (lookup "v1" "Namespace" "" "kube-system")) (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "kfleet-archive") }}
{{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
{{- $marks := pick (.metadata.annotations | default dict) "storageclass.kubernetes.io/is-default-class" "storageclass.beta.kubernetes.io/is-default-class" }}
{{- $hasStorage = or $hasStorage (has "true" (values $marks)) }}
{{- end }}
{{- if $hasStorage }}installed{{ else }}no storage{{ end }}
{{- end }}
{{- end }}
