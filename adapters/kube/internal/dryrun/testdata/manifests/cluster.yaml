apiVersion: v1
kind: Namespace
metadata: {name: team-$N}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-$N, labels: {team: a, kubernetes.io/metadata.name: other}, annotations: {a: b}}
spec: {finalizers: [example.com/a]}
---
apiVersion: v1
kind: Node
metadata: {name: node-$N, labels: {zone: a}}
spec: {taints: [{key: a, effect: NoSchedule}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-$N}
spec: {podCIDR: 10.1.0.0/24, providerID: "example://a", unschedulable: true}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits-$N, namespace: limited}
spec: {limits: [{type: Container, max: {cpu: "2"}, min: {memory: 1Mi}}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits-$N, namespace: limited}
spec: {limits: [{type: Container, default: {cpu: 500m}}, {type: PersistentVolumeClaim, max: {storage: 1Gi}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota-$N, namespace: limited}
spec: {hard: {pods: "10", requests.cpu: 1500m}, scopes: [NotTerminating, NotBestEffort]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota-$N, namespace: limited}
spec: {hard: {pods: 1k}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}
---
apiVersion: v1
kind: Event
metadata: {name: event-$N}
involvedObject: {kind: Pod, namespace: default, name: a}
reason: Started
---
apiVersion: v1
kind: Event
metadata: {name: event-$N}
involvedObject: {kind: Pod, namespace: default, name: b}
count: 2
lastTimestamp: "2025-01-01T02:00:00+02:00"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: lease-$N}
spec: {holderIdentity: a, leaseDurationSeconds: 15}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: lease-$N}
spec: {leaseTransitions: 0, renewTime: "2025-01-01T02:00:00.000000+02:00"}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: priority-$N}
value: 100
description: usual
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: priority-$N}
value: 200
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: runtime-$N}
handler: runc
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: runtime-$N}
handler: kata
overhead: {podFixed: {cpu: 250m, memory: 1Gi}}
scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, operator: Exists}]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: flow-$N}
spec: {priorityLevelConfiguration: {name: a}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: flow-$N}
spec:
  priorityLevelConfiguration: {name: b}
  matchingPrecedence: 500
  distinguisherMethod: {type: ByUser}
  rules: [{subjects: [{kind: User, user: {name: ann}}], nonResourceRules: [{verbs: [get, list], nonResourceURLs: [/a]}]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: level-$N}
spec: {type: Limited, limited: {limitResponse: {type: Reject}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: level-$N}
spec: {type: Limited, limited: {nominalConcurrencyShares: 5, lendablePercent: 10, limitResponse: {type: Queue, queuing: {queues: 16}}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: device-$N}
spec: {selectors: [{cel: {expression: "true"}}]}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: device-$N}
spec: {config: [{opaque: {driver: example.com, parameters: {a: 1, b: []}}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: claim-$N}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: a}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: claim-$N, labels: {a: b}}
spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: big, deviceClassName: b}, {name: small, deviceClassName: a, count: 2}]}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: template-$N}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: a}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: template-$N}
spec: {metadata: {labels: {a: b}}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: b, allocationMode: All}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: slice-$N}
spec: {driver: one.example.com, nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: slice-$N}
spec:
  driver: two.example.com
  nodeName: b
  pool: {name: b, generation: 2, resourceSliceCount: 1}
  devices: [{name: gpu, capacity: {memory: {value: 1Gi}}, attributes: {model: {string: x}}}]
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: new-event-$N}
eventTime: "2025-01-01T00:00:00.000000Z"
regarding: {kind: Pod, namespace: default, name: a}
reportingController: example.com/a
reportingInstance: a
action: Start
reason: Started
type: Normal
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: new-event-$N, labels: {a: b}}
eventTime: "2025-01-01T02:00:00.000000+02:00"
series: {count: 2, lastObservedTime: "2025-01-02T00:00:00.000000Z"}
regarding: {kind: Pod, namespace: default, name: b}
reportingController: example.com/b
reportingInstance: b
action: Stop
reason: Stopped
type: Warning
note: It stopped.
