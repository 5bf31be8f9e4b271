# A service on Shards. Its replicas find each other through its database.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: words
spec:
  replicas: 4
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: words}
  template:
    metadata:
      labels: {app: words}
    spec:
      terminationGracePeriodSeconds: 60 # for open requests, the hand-over and the goodbye
      containers:
        - name: words
          image: words:1.0
          readinessProbe:
            httpGet: {path: /actuator/health/readiness, port: 8080}
