# A manifest is its kind's base, and one choice from each of its slots. Every slot may also stay empty.
# A choice is merged in at the slot's place; list items merge by position. All combinations are valid.
# "pod" is the place of a pod's spec, which gets the slots of podSlots. "drift" is a merge patch of a field that the
# base states, and "extra" is what another manager applies beside ours.
commonSlots:
- {at: metadata, of: [{labels: {tier: web}}, {labels: {tier: db, team: a}}, {labels: {scratch: a}}, {labels: {}}, {labels: null}]}
- {at: metadata, of: [{annotations: {note: a}}, {annotations: {note: b, owner: c}}, {annotations: {sort: "yes"}}, {annotations: null}]}

podSlots:
- {of: [{serviceAccountName: robot}, {serviceAccountName: drone}, {serviceAccount: legacy}, {serviceAccountName: ""}]}
- {of: [{securityContext: {runAsUser: 1}}, {securityContext: {}}, {securityContext: null}]}
- {of: [{nodeSelector: {disk: ssd}}, {nodeSelector: {disk: hdd, zone: a}}, {nodeSelector: {}}]}
- {of: [{tolerations: [{key: a, operator: Exists}]}, {tolerations: []}]}
- {of: [{dnsPolicy: Default}, {dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}, {hostUsers: false}]}
- of:
  - {volumes: [{name: v}]}
  - {volumes: [{name: v, emptyDir: {medium: Memory}}]}
  - {volumes: [{name: v, emptyDir: {}}]}
  - {volumes: [{name: v, configMap: {name: a}}]}
  - {volumes: [{name: w, secret: {secretName: a}}, {name: v, secret: {secretName: b, defaultMode: 256}}]}
- {of: [{initContainers: [{name: init, image: "init:1"}]}, {initContainers: []}]}
- {at: containers.0, of: [{image: "web:2"}, {image: "web:latest"}, {image: "web:2", imagePullPolicy: Always}]}
- at: containers.0
  of:
  - {env: [{name: A, value: a}]}
  - {env: [{name: A, value: a}, {name: B, value: b}]}
  - {env: [{name: B, value: b}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
  - {env: null}
- {at: containers.0, of: [{args: [a]}, {args: [a, b]}, {ports: [{containerPort: 80}]}, {ports: [{containerPort: 80, protocol: UDP, name: a}]}]}
- {at: containers.0, of: [{resources: {limits: {memory: 1024Mi}}}, {resources: {requests: {cpu: 0.5}}}, {resources: {}}, {resources: null}]}
- {at: containers.0, of: [{securityContext: {runAsNonRoot: true}}, {securityContext: {capabilities: {drop: [ALL]}}}, {securityContext: {}}]}
- at: containers.0
  of:
  - {readinessProbe: {httpGet: {port: 80}}}
  - {readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 3}}
  - {readinessProbe: {exec: {command: [check]}}}
  - {readinessProbe: null}

kinds:
- base:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      minReadySeconds: 1
      selector: &selector {matchLabels: {app: a}}
      template: &template
        metadata: {labels: {app: a, part: b}}
        spec: {containers: [{name: web, image: "web:1"}]}
  pod: spec.template.spec
  drift: &slower {spec: {minReadySeconds: 9}}
  extra: &injectedEnv {spec: {template: {metadata: {annotations: {other: other}}}}}
  slots:
  - {at: spec, of: [{replicas: 1}, {replicas: 3}, {replicas: null}]}
  - &selectors {at: spec.selector, of: [{matchLabels: {part: b}}]}
  - at: spec
    of:
    - {strategy: {type: Recreate}}
    - {strategy: {type: Recreate, rollingUpdate: null}}
    - {strategy: {type: RollingUpdate}}
    - {strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}
    - {strategy: {rollingUpdate: {maxSurge: 2}}}
    - {strategy: {}}

- base: {apiVersion: apps/v1, kind: StatefulSet, spec: {minReadySeconds: 1, serviceName: a, selector: *selector, template: *template}}
  pod: spec.template.spec
  drift: *slower
  extra: *injectedEnv
  slots:
  - {at: spec, of: [{updateStrategy: {type: OnDelete}}, {updateStrategy: {type: RollingUpdate}}, {updateStrategy: {rollingUpdate: {partition: 1}}}]}
  - {at: spec, of: [{podManagementPolicy: Parallel}, {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}]}
  - at: spec
    of:
    - volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
    - volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: null, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]

- base: {apiVersion: apps/v1, kind: DaemonSet, spec: {minReadySeconds: 1, selector: *selector, template: *template}}
  pod: spec.template.spec
  drift: *slower
  slots:
  - *selectors
  - {at: spec, of: [{updateStrategy: {type: OnDelete}}, {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}]}

- base:
    apiVersion: batch/v1
    kind: Job
    spec: {backoffLimit: 1, template: &task {spec: {restartPolicy: Never, containers: [{name: web, image: "web:1"}]}}}
  pod: spec.template.spec
  drift: {spec: {backoffLimit: 9}}
  slots:
  - {at: spec, of: [{ttlSecondsAfterFinished: 60}, {suspend: true}, {completions: 2, parallelism: 2}]}
  - {at: spec.template, of: [{metadata: {labels: {a: b}}}, {metadata: {annotations: {pod.beta.kubernetes.io/init-containers: "[]"}}}]}

- base: {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "0 * * * *", jobTemplate: {spec: {template: *task}}}}
  pod: spec.jobTemplate.spec.template.spec
  drift: {spec: {schedule: "5 * * * *"}}
  slots:
  - {at: spec, of: [{concurrencyPolicy: Forbid}, {suspend: true}, {successfulJobsHistoryLimit: 0}]}

- base: {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "web:1"}]}}
  slots:
  - {at: spec, of: [{activeDeadlineSeconds: 60}, {tolerations: [{key: a, operator: Exists}]}, {restartPolicy: Never}]}
  - {at: spec.containers.0, of: [{image: "web:2"}, {args: [a]}, {resources: {limits: {cpu: 1}}}]}

- base: {apiVersion: v1, kind: Service, spec: {selector: {app: a}, ports: [{name: a, port: 80}]}}
  drift: {spec: {selector: {app: z}}}
  slots:
  - at: spec
    of:
    - {type: NodePort}
    - {type: NodePort, externalTrafficPolicy: Local}
    - {type: LoadBalancer}
    - {type: LoadBalancer, externalTrafficPolicy: Local}
    - {clusterIP: None}
    - {clusterIP: ""}
    - {ipFamilyPolicy: PreferDualStack}
    - {type: ExternalName, externalName: a.example.com}
  - {at: spec, of: [{sessionAffinity: ClientIP}, {sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}}]}
  - {at: spec, of: [{ports: [{targetPort: 8080}]}, {ports: [{port: 81}]}, {ports: [{}, {name: b, port: 53, protocol: UDP}]}]}

- base: {apiVersion: v1, kind: ConfigMap, data: {a: a}}
  drift: {data: {a: z}}
  extra: {data: {other: other}}
  slots:
  - {of: [{data: {b: b}}, {data: {b: c, c: c}}, {binaryData: {b: Yg==}}, {binaryData: {}}]}
  - {of: [{data: {scratch: a}}, {data: {image: "web:1"}}]}

- base: {apiVersion: v1, kind: Secret, stringData: {a: a}}
  drift: {data: {a: eg==}}
  extra: {data: {other: b3RoZXI=}}
  slots:
  - {of: [{stringData: {b: b}}, {stringData: {b: c, c: c}}, {data: {b: Yg==}}, {data: {b: Yg==}, stringData: {b: d}}]}
  - {of: [{type: Opaque}, {type: example.com/token}]}

- base: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  slots:
  - {at: spec, of: [{storageClassName: null}, {volumeMode: Filesystem}, {volumeMode: null, selector: null}]}

- base: {apiVersion: v1, kind: ServiceAccount}
  slots:
  - {of: [{automountServiceAccountToken: false}, {imagePullSecrets: [{name: a}]}, {secrets: [{name: a}, {name: b}]}, {secrets: []}]}

- base: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}}}
  slots:
  - {at: spec, of: [{egress: [{ports: [{port: 53}]}]}, {ingress: [{}]}, {policyTypes: [Egress]}, {ingress: []}]}
  - {at: spec, of: [{podSelector: {matchLabels: {app: a}}}]}

- base: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: *selector}}
  slots:
  - {at: spec, of: [{minAvailable: 1}, {maxUnavailable: 10%}, {minAvailable: null, maxUnavailable: 1}]}

- base: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
  drift: {spec: {maxReplicas: 9}}
  versions:
  - {apiVersion: autoscaling/v1}
  - {apiVersion: autoscaling/v1, spec: {targetCPUUtilizationPercentage: 50}}
  - {spec: {metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]}}
  - {spec: {metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}]}}
  - {spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}}
  slots:
  - {at: spec, of: [{minReplicas: 2}]}

- &queue
  base: {apiVersion: example.com/v1, kind: Queue, spec: {size: 1}}
  drift: {spec: {size: 9}}
  extra: {spec: {config: {other: other}}}
  versions: [{apiVersion: example.com/v1beta1}]
  slots:
  - {at: spec, of: [{budget: {least: 1}}, {budget: {least: 1, most: 2}}, {mode: capped, budget: {most: 2}}, {budget: {}}, {budget: null}]}
  - {at: spec, of: [{retry: {pause: 1s}}, {retry: {times: 5}}, {retry: {}}, {retry: {times: null}}]}
  - {at: spec, of: [{tags: {a: a}}, {tags: {a: null, b: b}}, {tags: {}}, {engine: heap}, {note: a}, {note: null}, {image: "web:1"}]}
  - {at: spec, of: [{zones: [a, b]}, {zones: [b]}, {zones: []}, {steps: [{run: a}]}, {steps: []}]}
  - {at: spec, of: [{config: {a: {b: 1}}}, {config: {a: {}}}, {config: {a: [1]}}]}
  - {at: spec, of: [{topics: [{name: a, limits: {rate: 1}}]}, {topics: [{name: b}, {name: a, limits: {}}]}, {topics: []}, {topics: null}]}
- *queue # twice as often
