# Coatcheck beside one application, on the pod's loopback. Needs Kubernetes 1.29 or later, and:
#   kubectl create secret generic coatcheck-sidecar --from-literal=OPENAI_API_KEY=...
apiVersion: v1
kind: ConfigMap
metadata:
  name: coatcheck-sidecar
data:
  coatcheck.yaml: |
    upstream:
      api_key: ${OPENAI_API_KEY}
    tools:
      unlisted: deny
      policies:
        send_email: {disclose: [EMAIL_ADDRESS, PERSON]}
---
# The example application runs once, hence a Job. The same pod serves in a Deployment, without `restartPolicy: Never`.
apiVersion: batch/v1
kind: Job
metadata:
  name: coatcheck-example
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The sidecar is stopped after the application, within the same period.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: coatcheck
          restartPolicy: Always   # makes it a sidecar: the application starts once it answers
          image: coatcheck:0.1.0
          args: [serve, --config, /config/coatcheck.yaml]
          envFrom:
            - secretRef: {name: coatcheck-sidecar}
          # An httpGet probe comes to the pod's address, where nothing listens.
          startupProbe:
            exec: {command: [coatcheck-health, /readyz]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 45
          livenessProbe:
            exec: {command: [coatcheck-health]}
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: state, mountPath: /var/lib/coatcheck}
      containers:
        - name: app
          image: coatcheck-example:0.1.0
          env:
            - {name: OPENAI_BASE_URL, value: "http://127.0.0.1:8787/v1"}
            - {name: OPENAI_API_KEY, value: held-by-the-sidecar}
            - {name: MODEL, value: gpt-4.1-mini}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: config
          configMap: {name: coatcheck-sidecar}
        - name: state   # the memory, which so outlasts a restart of the sidecar
          emptyDir: {}
