{{- if eq (include "kfleet.archive" .) "installed" }}
{{- $archive := .Values.archive }}
{{- $namespace := .Release.Namespace }}
{{- $labels := include "kfleet.archiveLabels" . }}
{{- $selector := omit (fromYaml $labels) "app.kubernetes.io/version" | toYaml }}
{{- $needsClaim := include "kfleet.archiveNeedsClaim" . }}
{{- $metricsPort := include "kfleet.metricsPort" . }}
{{- if and (gt (int $archive.replicas) 1) (or $needsClaim (not (dig "leaderElection" "leaderElect" true .Values.config))) }}
{{- fail "archive.replicas must be 1 without config.kfleet.archive.store, archive.databaseSecret and leader election" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kfleet-archive
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
  {{- with merge (dict) $archive.serviceAccountAnnotations .Values.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- $rules := .Files.Get "generated/roles.yaml" | fromYaml }}
{{- range $kind, $granted := $rules.processes.archive }}
{{- $home := ternary $namespace "" (eq $kind "Role") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: kfleet-archive
  {{- with $home }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- $labels | nindent 4 }}
{{- $declared := ternary list $rules.declared.archive (eq $kind "Role") }}
rules: {{- include "kfleet.rules" (dict "root" $ "rules" $granted "declared" $declared) | nindent 2 }}
{{ include "kfleet.binding" (dict "root" $ "kind" $kind "name" "kfleet-archive" "namespace" $home "account" "kfleet-archive") }}
{{- end }}

{{- if and $needsClaim (not $archive.existingClaim) }}
{{- $present := lookup "v1" "PersistentVolumeClaim" $namespace "kfleet-archive" }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kfleet-archive
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
  annotations:
    # Users' results outlast an uninstall, or a rollback to a release that has no archive.
    helm.sh/resource-policy: keep
spec:
  accessModes:
    - ReadWriteOnce
  {{- with $archive.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $archive.size | default (dig "spec" "resources" "requests" "storage" "100Gi" $present) | quote }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kfleet-archive
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $archive.replicas }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  strategy:
    {{- if gt (int $archive.replicas) 1 }}
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    {{- else }}
    # The old pod must let go of the claim before the new one starts.
    type: Recreate
    {{- end }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        kfleet.io/configuration-digest: {{ include "kfleet.configuration" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: kfleet-archive
      priorityClassName: {{ .Values.priorityClassName | default "kfleet-system" | quote }}
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        {{- with $archive.fsGroup }}
        fsGroup: {{ . }}
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: archive
          image: {{ include "kfleet.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - archive
            - --config=/etc/kfleet/config.yaml
            - --folder=/var/lib/kfleet
            - --listen=:{{ .Values.ports.probes }}
            - --address=$(POD_IP)
            - --port={{ .Values.ports.userAPI }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            # /tmp is small and in memory, and a large query sorts in temporary files.
            - name: SQLITE_TMPDIR
              value: /var/lib/kfleet
            {{- with $archive.databaseSecret }}
            - name: KFLEET_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: {{ quote . }}
                  key: url
            {{- end }}
            {{- with concat (.Values.env | default list) ($archive.env | default list) }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $archive.storeSecret }}
          envFrom:
            - secretRef:
                name: {{ quote . }}
          {{- end }}
          ports:
            - name: probes
              containerPort: {{ .Values.ports.probes }}
            - name: archive
              containerPort: {{ .Values.ports.userAPI }}
            {{- with $metricsPort }}
            - name: metrics
              containerPort: {{ . }}
            {{- end }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml $archive.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - name: config
              mountPath: /etc/kfleet
              readOnly: true
            - name: tmp
              mountPath: /tmp
            - name: archive
              mountPath: /var/lib/kfleet
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: kfleet-config
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 16Mi
        - name: archive
          {{- if $needsClaim }}
          persistentVolumeClaim:
            claimName: {{ $archive.existingClaim | default "kfleet-archive" | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}

{{- if $metricsPort }}
---
apiVersion: v1
kind: Service
metadata:
  name: kfleet-archive-metrics
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - name: https
      port: 8443
      targetPort: metrics
{{- end }}
{{- end }}
