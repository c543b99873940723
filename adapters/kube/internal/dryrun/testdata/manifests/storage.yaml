apiVersion: v1
kind: ConfigMap
metadata: {name: config-$N}
data: {a: 1000m, b: "", c.txt: "x\n"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config-$N, labels: {a: b}}
immutable: true
data: {a: "1"}
binaryData: {blob: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: secret-$N}
stringData: {username: app, password: one}
data: {token: dG9rZW4=}
---
apiVersion: v1
kind: Secret
metadata: {name: secret-$N}
type: kubernetes.io/basic-auth
immutable: true
data: {username: YXBw, password: dHdv}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: volume-$N}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  hostPath: {path: /data}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: volume-$N}
spec:
  capacity: {storage: 2G}
  accessModes: [ReadWriteMany]
  volumeMode: Block
  storageClassName: fast
  volumeAttributesClassName: gold
  persistentVolumeReclaimPolicy: Delete
  claimRef: {namespace: default, name: claim}
  csi: {driver: example.com, volumeHandle: h, volumeAttributes: {a: b}, controllerExpandSecretRef: {name: s, namespace: default}}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: claim-$N}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1G}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: claim-$N}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: expandable
  volumeName: volume
  volumeAttributesClassName: gold
  selector: {matchLabels: {a: b}}
  dataSource: {kind: PersistentVolumeClaim, name: source}
  resources: {requests: {storage: 2Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: claim-$N}
spec: {accessModes: [ReadWriteOnce], storageClassName: expandable, volumeName: volume, resources: {requests: {storage: 5Gi}}}
status: {phase: Bound, capacity: {storage: 5Gi}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: class-$N}
provisioner: example.com/one
parameters: {type: ssd}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: class-$N}
provisioner: example.com/two
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
mountOptions: [a, b]
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: class-$N}
driverName: one.example.com
parameters: {iops: "100"}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: class-$N, labels: {a: b}}
driverName: two.example.com
parameters: {iops: "200", tier: gold}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: driver-$N}
spec: {}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: driver-$N}
spec: {attachRequired: false, podInfoOnMount: true, fsGroupPolicy: File, volumeLifecycleModes: [Ephemeral, Persistent], tokenRequests: [{audience: a}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: node-$N}
spec: {drivers: [{name: one.example.com, nodeID: a}, {name: two.example.com, nodeID: a, topologyKeys: [zone]}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: node-$N}
spec: {drivers: [{name: one.example.com, nodeID: b, allocatable: {count: 5}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: capacity-$N}
storageClassName: fast
capacity: 1Gi
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: capacity-$N}
storageClassName: slow
maximumVolumeSize: 500M
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: attachment-$N}
spec: {attacher: one.example.com, nodeName: a, source: {persistentVolumeName: a}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: attachment-$N, labels: {a: b}}
spec: {attacher: two.example.com, nodeName: b, source: {persistentVolumeName: b}}
