apiVersion: postgres.example.com/v1
kind: Cluster
metadata:
  name: db
spec:
  instances: 3
  image: postgres:18.0
  storage: 1Gi
  env:
    - name: TZ
      value: UTC
    - name: POD_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
  resources:
    requests:
      cpu: 1000m
    limits:
      memory: 1Gi
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          postgres.example.com/cluster: db
  projectedVolume:
    sources:
      - serviceAccountToken:
          path: token
      - downwardAPI:
          items:
            - path: labels
              fieldRef:
                fieldPath: metadata.labels
  updatePolicy:
    primary: Switchover
