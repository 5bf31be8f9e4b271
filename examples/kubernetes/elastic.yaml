# An elastic group named "app", with its record in a ConfigMap.
# First: kubectl create secret generic app-group --from-literal=key="$(openssl rand -hex 32)"
# Kubernetes cannot limit "create" to one name. To drop that rule, run once:
#   kubectl create configmap nuvec-app
apiVersion: v1
kind: ServiceAccount
metadata:
  name: app
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: app-roster
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [nuvec-app], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: app-roster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: app-roster}
subjects:
  - {kind: ServiceAccount, name: app}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      serviceAccountName: app
      containers:
        - name: app
          image: app:1.0
          env:
            - {name: NUVEC_DISTRIBUTED_ELASTIC_STORE, value: kubernetes}
            - {name: NUVEC_DISTRIBUTED_ELASTIC_NAME, value: app}
            - name: NUVEC_DISTRIBUTED_RING_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: NUVEC_DISTRIBUTED_KEY
              valueFrom:
                secretKeyRef: {name: app-group, key: key}
            - {name: SERVER_PORT, value: "8080"}
            - {name: MANAGEMENT_ENDPOINT_HEALTH_PROBES_ENABLED, value: "true"}
            - name: MANAGEMENT_ENDPOINT_HEALTH_GROUP_READINESS_INCLUDE
              value: readinessState,nuvecDistributed
          readinessProbe:
            httpGet: {path: /actuator/health/readiness, port: 8080}
          livenessProbe:
            httpGet: {path: /actuator/health/liveness, port: 8080}
            initialDelaySeconds: 30
