# A copy of your app for agents to work in, with cowproxy beside it. Needs Kubernetes 1.29 or later, and a secret:
#
#   kubectl create secret generic cowproxy \
#     --from-literal=COW_UPSTREAM_URL=postgres://OWNER:PASSWORD@DATABASE_HOST/app \
#     --from-literal=COW_API_TOKEN="$(openssl rand -hex 32)" \
#     --from-literal=DATABASE_URL=postgres://APP_USER:PASSWORD@127.0.0.1:6543/app

apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-for-agents
spec:
  replicas: 1
  selector:
    matchLabels:
      app: app-for-agents
  template:
    metadata:
      labels:
        app: app-for-agents
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9654"
    spec:
      # The app stops first, and then cowproxy has up to 25 s to drain.
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: cowproxy
          image: registry.example.com/cowproxy:0.1.0
          # This makes it a sidecar: it is ready before the app starts, and stops after it.
          restartPolicy: Always
          env:
            # Only the app in this pod reaches the proxy.
            - name: COW_LISTEN
              value: 127.0.0.1:6543
            - name: COW_UPSTREAM_URL
              valueFrom:
                secretKeyRef: { name: cowproxy, key: COW_UPSTREAM_URL }
            - name: COW_API_TOKEN
              valueFrom:
                secretKeyRef: { name: cowproxy, key: COW_API_TOKEN }
          ports:
            - name: cowproxy-http
              containerPort: 9654
          startupProbe:
            httpGet: { path: /readyz, port: cowproxy-http }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: cowproxy-http }
          livenessProbe:
            httpGet: { path: /healthz, port: cowproxy-http }
          resources:
            requests: { cpu: 250m, memory: 384Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
      containers:
        - name: app
          image: registry.example.com/your-app:1.0.0
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: cowproxy, key: DATABASE_URL }
---
apiVersion: v1
kind: Service
metadata:
  name: cowproxy
spec:
  selector:
    app: app-for-agents
  ports:
    - name: http
      port: 9654
      targetPort: 9654
