{{- /* Templates, so that an upgrade updates them. The process fills in each caBundle. */}}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if or (eq $crd.spec.group "kfleet.io") (ternary $.Values.crds.kueue $.Values.crds.kjob (eq $crd.spec.group "kueue.x-k8s.io")) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- if and (eq $crd.spec.names.kind "Workload") (not (dig "kfleet" "serveV1beta1Workloads" false $.Values.config)) }}
{{- $_ := set $crd.spec "versions" (list (first $crd.spec.versions)) }}
{{- $_ := set $crd.spec "conversion" (dict "strategy" "None") }}
{{- end }}
{{- with $crd.spec.conversion.webhook }}
{{- $_ := set .clientConfig.service "namespace" $.Release.Namespace }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
