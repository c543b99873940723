apiVersion: apps/v1
kind: Deployment
metadata: {name: web-$N, labels: {app: web}, annotations: {example.com/team: shop}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      serviceAccountName: web
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: spot, operator: Exists}, {key: gpu, value: "yes", effect: NoSchedule}]
      imagePullSecrets: [{name: pull}]
      containers:
      - name: web
        image: example.com/web:1
        args: [a, b]
        ports: [{name: http, containerPort: 80}, {name: dns, containerPort: 53, protocol: UDP}]
        env:
        - {name: MODE, value: prod}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "1"}}
        livenessProbe: {httpGet: {port: 80}, periodSeconds: 20}
        volumeMounts: [{name: config, mountPath: /etc/web, readOnly: true}]
      - {name: proxy, image: "localhost:5000/proxy"}
      volumes:
      - {name: config, configMap: {name: web}}
      - name: all
        projected:
          sources:
          - serviceAccountToken: {path: token}
          - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-$N, finalizers: [example.com/a, example.com/b]}
spec:
  paused: true
  strategy: {type: Recreate}
  revisionHistoryLimit: 3
  selector: {matchLabels: {app: web, tier: front}}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {checksum: abc}}
    spec:
      hostNetwork: true
      securityContext: {runAsUser: 1000, supplementalGroups: [1, 2]}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      initContainers: [{name: init, image: "busybox:latest", restartPolicy: Always}]
      containers:
      - name: web
        image: example.com/web
        env: [{name: MODE, valueFrom: {secretKeyRef: {name: s, key: k}}}]
        envFrom: [{configMapRef: {name: env}}]
        livenessProbe: {grpc: {port: 9000}}
        lifecycle: {preStop: {httpGet: {port: 80}}}
      volumes:
      - {name: config, secret: {secretName: web}}
      - {name: host, hostPath: {path: /var}}
      - {name: tmp, emptyDir: {sizeLimit: 1Gi}}
      - {name: bare}
      - name: scratch
        ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db-$N}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1G}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db-$N}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:2"}]}
  volumeClaimTemplates:
  - metadata: {name: data, labels: {a: b}}
    spec: {storageClassName: fast, volumeMode: Block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent-$N}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent, v: "1"}}
    spec: {hostPID: true, containers: [{name: agent, image: "agent:1"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent-$N, annotations: {a: b}}
spec:
  minReadySeconds: 5
  updateStrategy: {type: OnDelete}
  selector: {matchExpressions: [{key: app, operator: In, values: [agent, other]}]}
  template:
    metadata: {labels: {app: agent}}
    spec: {dnsPolicy: Default, containers: [{name: agent, image: agent, imagePullPolicy: Never}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: rs-$N}
spec:
  selector: {matchLabels: {app: rs}}
  template: {metadata: {labels: {app: rs, v: "1"}}, spec: {containers: [{name: c, image: "c:1"}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: rs-$N}
spec:
  replicas: 0
  selector: {matchLabels: {app: rs, v: "1"}}
  template: {metadata: {labels: {app: rs, v: "1"}}, spec: {containers: [{name: c, image: "c:2"}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: rc-$N}
spec:
  template: {metadata: {labels: {app: rc, v: "1"}}, spec: {containers: [{name: c, image: "c:1"}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: rc-$N, labels: {own: label}}
spec:
  replicas: 2
  selector: {app: rc}
  template: {metadata: {labels: {app: rc}}, spec: {containers: [{name: c, image: "c:2"}]}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: revision-$N}
revision: 1
data: {spec: {a: 1}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: revision-$N, labels: {a: b}}
revision: 2
data: {spec: {a: 2, b: [x]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: template-$N}
template: {spec: {serviceAccount: old, containers: [{name: c, image: "c:1"}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: template-$N}
template:
  spec:
    restartPolicy: Never
    containers: [{name: c, image: "c:2"}]
    volumes:
    - {name: a, iscsi: {targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}}
    - {name: b, rbd: {monitors: ["10.0.0.1:6789"], image: disk}}
    - {name: c, azureDisk: {diskName: d, diskURI: "https://example.com/d.vhd"}}
---
apiVersion: v1
kind: Pod
metadata: {name: pod-$N, labels: {app: pod}}
spec:
  activeDeadlineSeconds: 100
  tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 10}]
  initContainers: [{name: init, image: "init:1"}]
  containers:
  - {name: a, image: "a:1", resources: {limits: {cpu: 200m, memory: 1G}}, env: [{name: A, value: b}]}
  - {name: b, image: b, volumeMounts: [{name: tmp, mountPath: /tmp}]}
  volumes: [{name: tmp, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: pod-$N}
spec:
  hostNetwork: true
  restartPolicy: Never
  schedulingGates: [{name: first}, {name: second}]
  nodeSelector: {disk: ssd}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
  containers: [{name: a, image: "a:2", ports: [{containerPort: 80}]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: job-$N}
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 60
  template:
    metadata: {labels: {app: job}}
    spec: {restartPolicy: Never, containers: [{name: c, image: "c:1", resources: {requests: {cpu: 250m}}}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: job-$N, labels: {a: b}}
spec:
  suspend: true
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 1
  podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
  template:
    metadata: {annotations: {a: b}}
    spec:
      restartPolicy: Never
      nodeSelector: {disk: ssd}
      tolerations: [{key: a, operator: Exists}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}
      containers: [{name: c, image: "c:2", resources: {requests: {cpu: "1"}}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: cron-$N}
spec:
  schedule: "0 * * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: c, image: "c:1"}]}}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: cron-$N}
spec:
  schedule: "@daily"
  timeZone: Etc/UTC
  suspend: true
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 3
  jobTemplate:
    metadata: {labels: {a: b}}
    spec:
      backoffLimit: 6
      podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "c:2"}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: hpa-$N}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: hpa-$N}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  minReplicas: 2
  maxReplicas: 9
  metrics:
  - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}
  - {type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: 1k}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 60}
    scaleUp: {selectPolicy: Min, policies: [{type: Pods, value: 2, periodSeconds: 30}]}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: hpa1-$N}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: hpa1-$N}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, minReplicas: 2, maxReplicas: 6, targetCPUUtilizationPercentage: 50}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pdb-$N}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pdb-$N}
spec: {maxUnavailable: 25%, selector: {}, unhealthyPodEvictionPolicy: AlwaysAllow}
