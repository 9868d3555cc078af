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
{{- if include "kfleet.hasVirtualNodes" . }}
{{- $switches = append $switches "virtualNodes" }}
{{- end }}
{{- $frameworks := dig "integrations" "frameworks" (list "batch/job") $config }}
{{- $mode := printf "%s%s" .Values.role (ternary "" " --no-admission" .Values.admission) }}
{{- $system := list "kube-system" .Release.Namespace | uniq | sortAlpha }}
{{- $outside := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $system }}

{{- $items := $generated.webhooks }}
{{- $owners := "" }}
{{- range dig "kfleet" "jobKinds" list $config }}
{{- $items = concat $items (include "kfleet.declare" (dict "kind" . "items" $generated.declared) | fromJsonArray) }}
{{- $owners = printf "%s['%s', '%s', '%s'], " $owners (dir .apiVersion) .kind .plural }}
{{- end }}

{{- range $kind := list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
{{- $entries := list }}
{{- range $items }}
{{- $each := . }}
{{- $rules := list }}
{{- range .rules }}
{{- if and (or (not (get . "if")) (has (get . "if") $frameworks)) (not (has (get . "unless") $frameworks)) }}
{{- $rules = append $rules .rule }}
{{- end }}
{{- end }}
{{- $wanted := and (eq .kind $kind) (has $mode .modes) $rules }}
{{- range $switches }}
{{- if and $wanted (has . $each.switches) }}
{{- $wanted = false }}
{{- $selector := deepCopy (ternary ($config.managedJobsNamespaceSelector | default dict) dict $each.managedNamespacesOnly) }}
{{- $_ := set $selector "matchExpressions" (concat ($selector.matchExpressions | default list) $each.namespaceExpressions (list $outside) | uniq) }}
{{- $_ := set $each.entry "namespaceSelector" $selector }}
{{- $_ := set $each.entry.clientConfig.service "namespace" $.Release.Namespace }}
{{- $_ := set $each.entry "rules" $rules }}
{{- range $each.entry.matchConditions }}
{{- $_ := set . "expression" (replace "[['batch', 'Job'" (printf "[%s['batch', 'Job'" $owners) .expression) }}
{{- end }}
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
