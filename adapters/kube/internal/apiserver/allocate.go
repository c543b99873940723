package apiserver

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// epoch is the only time that there is.
const epoch = "2000-01-01T00:00:00Z"

// uidPrefix tells the server's own UIDs from those of owners that it has never had.
const uidPrefix = "model-"

func (r *request) identify(next object.Map) {
	metadata, sum := object.Child(next, "metadata"), sha256.Sum256([]byte(r.id.String()))
	metadata["uid"], metadata["creationTimestamp"] = fmt.Sprintf("%s%x-%d-uid", uidPrefix, sum[:4], r.nextVersion(r.id)), epoch
	if next["spec"] != nil && r.id.GroupKind().String() != "Service" {
		metadata["generation"] = int64(1)
	}
}

var firstPhases = map[string]string{"Pod": "Pending", "PersistentVolumeClaim": "Pending", "Namespace": "Active"}

// allocate gives an object what the server picks for it.
func (r *request) allocate(next object.Map) {
	kind := r.id.GroupKind().String()
	if r.live == nil {
		if r.identify(next); firstPhases[kind] != "" {
			next["status"] = object.Map{"phase": firstPhases[kind]}
		}
	}
	switch spec := object.Child(next, "spec"); {
	case kind == "Service" && spec["type"] != "ExternalName":
		r.allocateAddresses(spec)
	case kind == "Job.batch" && r.live == nil && spec["manualSelector"] != true:
		generateSelector(next)
	}
}

func (r *request) allocateAddresses(spec object.Map) {
	pick := func(what any) [sha256.Size]byte {
		if r.KeepsAddresses {
			return sha256.Sum256(fmt.Append(nil, r.id, what))
		}
		return sha256.Sum256(fmt.Append(nil, r.id, what, r.nextVersion(r.id)))
	}
	address := pick("address")
	setIfMissing(spec, "clusterIP", fmt.Sprintf("10.%d.%d.%d", address[0], address[1], address[2]))
	setIfMissing(spec, "clusterIPs", []any{spec["clusterIP"]})
	setIfMissing(spec, "ipFamilies", []any{"IPv4"})
	setIfMissing(spec, "ipFamilyPolicy", "SingleStack")
	if spec["type"] == "NodePort" || spec["allocateLoadBalancerNodePorts"] == true {
		for i, port := range object.List(spec, "ports") {
			sum := pick(i)
			setIfMissing(object.Child(port), "nodePort", 30000+int64(sum[0])*10+int64(sum[1]%10))
		}
	}
}

func generateSelector(job object.Map) {
	metadata, spec := object.Child(job, "metadata"), object.Child(job, "spec")
	uid, name, template := metadata["uid"], metadata["name"], object.Child(spec, "template")
	spec["selector"] = object.Map{"matchLabels": object.Map{"batch.kubernetes.io/controller-uid": uid}}
	setIfMissing(template, "metadata", object.Map{})
	setIfMissing(object.Child(template, "metadata"), "labels", object.Map{})
	maps.Copy(object.Child(template, "metadata", "labels"),
		object.Map{"batch.kubernetes.io/controller-uid": uid, "controller-uid": uid, "batch.kubernetes.io/job-name": name, "job-name": name})
}

func setIfMissing(fields object.Map, name string, value any) {
	if fields != nil && fields[name] == nil {
		fields[name] = value
	}
}
