{{- $isManager := eq .Values.role "manager" }}
{{- $ports := omit .Values.ports (ternary "" "userAPI" $isManager) }}
{{- $taken := list (include "kfleet.metricsPort" .) }}
{{- range $name, $port := $ports }}
{{- if has (toString $port) $taken }}
{{- fail (printf "ports.%s is %v, which the metrics or another of the ports uses" $name $port) }}
{{- end }}
{{- $taken = append $taken (toString $port) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "kfleet.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "kfleet.selectorLabels" . | nindent 6 }}
  strategy:
    {{- if dig "leaderElection" "leaderElect" true .Values.config }}
    # Each new pod takes the room of an old one, so an upgrade finishes on nodes that jobs have filled.
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    {{- else }}
    type: Recreate
    {{- end }}
  template:
    metadata:
      labels: {{- merge (include "kfleet.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        kfleet.io/configuration-digest: {{ include "kfleet.configuration" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "kfleet.name" . }}
      priorityClassName: {{ .Values.priorityClassName | default "kfleet-system" | quote }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "kfleet.selectorLabels" . | nindent 14 }}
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
        - name: {{ .Values.role }}
          image: {{ include "kfleet.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - {{ .Values.role }}
            - --config=/etc/kfleet/config.yaml
            - --listen=:{{ $ports.probes }}
            {{- /* Only where they differ from the defaults, as an older image lacks these flags. */}}
            {{- if ne (int $ports.webhooks) 9443 }}
            - --webhook-port={{ $ports.webhooks }}
            {{- end }}
            {{- if and $isManager (ne (int $ports.userAPI) 9444) }}
            - --user-api-port={{ $ports.userAPI }}
            {{- end }}
            {{- if not .Values.admission }}
            - --no-admission
            {{- end }}
          {{- $env := .Values.env }}
          {{- if include "kfleet.hasVirtualNodes" . }}
          {{- $env = append $env (dict "name" "KFLEET_POD_IP" "valueFrom" (dict "fieldRef" (dict "fieldPath" "status.podIP"))) }}
          {{- end }}
          {{- with $env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: probes
              containerPort: {{ $ports.probes }}
            - name: webhooks
              containerPort: {{ $ports.webhooks }}
            {{- if $isManager }}
            - name: user-api
              containerPort: {{ $ports.userAPI }}
            {{- end }}
            {{- if include "kfleet.hasVirtualNodes" . }}
            - name: kubelet
              containerPort: {{ .Values.virtualNodes.port }}
            {{- end }}
            {{- with include "kfleet.metricsPort" . }}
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
          lifecycle:
            # The Service must stop sending requests before the port closes.
            preStop:
              sleep:
                seconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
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
            {{- if eq .Values.role "agent" }}
            - name: uploads
              mountPath: /var/tmp
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: kfleet-config
        # Keys pass through files here, so it is never on a disk.
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 16Mi
        {{- if eq .Values.role "agent" }}
        # The uploads of running sweeps, up to kfleet.transfer.cacheSize.
        - name: uploads
          emptyDir: {}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
