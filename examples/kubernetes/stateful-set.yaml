# A group of four ranks. Each pod finds its rank by its host name: app-1 matches app-1.app:32323.
# First: kubectl create secret generic app-group --from-literal=key="$(openssl rand -hex 32)"
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  clusterIP: None
  # Pods must resolve each other before they are ready. Send clients to a second, ordinary Service.
  publishNotReadyAddresses: true
  selector: {app: app}
  ports:
    - {name: ring, port: 32323}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: app-dns
data:
  # A pod restarts at a new address, and the JVM would remember the old one.
  dns.properties: |
    networkaddress.cache.ttl=1
    networkaddress.cache.negative.ttl=1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: app
spec:
  serviceName: app
  replicas: 4
  # By default a pod starts once the one before is ready, but no rank is ready until all run.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      volumes:
        - {name: dns, configMap: {name: app-dns}}
      containers:
        - name: app
          image: app:1.0
          volumeMounts:
            - {name: dns, mountPath: /etc/app}
          env:
            - {name: JAVA_TOOL_OPTIONS, value: -Djava.security.properties=/etc/app/dns.properties}
            - {name: NUVEC_DISTRIBUTED_RING_HOSTS, value: "app-{0..3}.app:32323"}
            # A pod keeps waiting for the others, instead of crashing into a back-off.
            - {name: NUVEC_DISTRIBUTED_STARTUP, value: background}
            - name: NUVEC_DISTRIBUTED_KEY
              valueFrom:
                secretKeyRef: {name: app-group, key: key}
            - {name: SERVER_PORT, value: "8080"}
            - {name: MANAGEMENT_ENDPOINT_HEALTH_PROBES_ENABLED, value: "true"}
            # Not in liveness: when one pod dies all are DOWN, and a restart would lose their state.
            - name: MANAGEMENT_ENDPOINT_HEALTH_GROUP_READINESS_INCLUDE
              value: readinessState,nuvecDistributed
          readinessProbe:
            httpGet: {path: /actuator/health/readiness, port: 8080}
          livenessProbe:
            httpGet: {path: /actuator/health/liveness, port: 8080}
            initialDelaySeconds: 30
