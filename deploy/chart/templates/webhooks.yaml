{{- /* Those that the process serves with these values. It fills in each caBundle. */}}
{{- $generated := .Files.Get "generated/webhooks.yaml" | fromYaml }}
{{- $config := .Values.config }}
{{- $switches := list "always" }}
{{- if $config.manageJobsWithoutQueueName }}
{{- $switches = append $switches "manageJobsWithoutQueueName" }}
{{- end }}
{{- if dig "kfleet" "defaultLocalQueue" false $config }}
{{- $switches = append $switches "defaultLocalQueue" }}
{{- end }}
{{- $frameworks := dig "integrations" "frameworks" (list "batch/job") $config }}
{{- $mode := printf "%s%s" .Values.role (ternary "" " --no-admission" .Values.admission) }}
{{- $system := list "kube-system" .Release.Namespace | uniq | sortAlpha }}
{{- $outside := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $system }}

{{- range $kind := list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
{{- $entries := list }}
{{- range $generated.webhooks }}
{{- $each := . }}
{{- $wanted := and (eq .kind $kind) (has $mode .modes) (or (not .framework) (has .framework $frameworks)) }}
{{- range $switches }}
{{- if and $wanted (has . $each.switches) }}
{{- $wanted = false }}
{{- $selector := deepCopy (ternary ($config.managedJobsNamespaceSelector | default dict) dict $each.managedNamespacesOnly) }}
{{- $_ := set $selector "matchExpressions" (concat ($selector.matchExpressions | default list) $each.namespaceExpressions (list $outside) | uniq) }}
{{- $_ := set $each.entry "namespaceSelector" $selector }}
{{- $_ := set $each.entry.clientConfig.service "namespace" $.Release.Namespace }}
{{- $entries = append $entries $each.entry }}
{{- end }}
{{- end }}
{{- end }}
{{- if $entries }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: kfleet-webhook
  labels: {{- include "kfleet.labels" $ | nindent 4 }}
webhooks: {{- toYaml $entries | nindent 2 }}
{{- end }}
{{- end }}
