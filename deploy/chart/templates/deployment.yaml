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
            - --listen=:8081
            {{- if not .Values.admission }}
            - --no-admission
            {{- end }}
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: probes
              containerPort: 8081
            - name: webhooks
              containerPort: 9443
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
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
