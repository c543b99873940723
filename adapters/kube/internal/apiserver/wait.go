package apiserver

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Wait does what kubelets and the built-in controllers would, given time: what is being deleted goes, garbage
// is collected, and the rest becomes ready unless it fails. A Deployment gets no Pods.
func (s *Server) Wait(fails func(object.Map) bool) (err error) {
	for _, obj := range s.Objects() {
		id := object.IDOf(obj.Content)
		if s.objects[id] == nil {
			continue // it has gone with its Namespace or CRD
		}
		r, failure := s.request(object.GVK(obj.Content), id.Namespace, id.Name)
		switch {
		case failure != nil:
		case object.Get(r.live, "metadata", "deletionTimestamp") != nil || s.isGarbage(r.live):
			failure = r.delete(&metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
		default:
			if status := statusInTime(r.live, fails(obj.Content)); status != nil {
				setIfMissing(r.live, "status", object.Map{})
				maps.Copy(object.Child(r.live, "status"), status)
				_, failure = r.overwrite(r.live)
			}
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (s *Server) isGarbage(content object.Map) bool {
	references := object.List(content, "metadata", "ownerReferences")
	return len(references) > 0 && !slices.ContainsFunc(references, func(reference any) bool {
		uid := object.String(reference, "uid")
		return !strings.HasPrefix(uid, uidPrefix) || slices.ContainsFunc(s.Objects(), func(obj *Object) bool { return object.String(obj.Content, "metadata", "uid") == uid })
	})
}

func (s *Server) orphanDependentsOf(uid string) error {
	for _, obj := range s.Objects() {
		content := clone(obj.Content)
		references := slices.DeleteFunc(object.List(content, "metadata", "ownerReferences"), func(reference any) bool { return object.String(reference, "uid") == uid })
		if object.Child(content, "metadata")["ownerReferences"] = references; len(references) == 0 {
			delete(object.Child(content, "metadata"), "ownerReferences")
		}
		if _, err := s.commit(content); err != nil {
			return err
		}
	}
	return nil
}

func conditions(status string, types ...string) (all []any) {
	for _, name := range types {
		all = append(all, object.Map{"type": name, "status": status, "lastTransitionTime": epoch})
	}
	return all
}

// statusInTime returns the fields that an object's status comes to have, if any.
func statusInTime(content object.Map, fails bool) object.Map {
	generation, status := object.Get(content, "metadata", "generation"), object.Child(content, "status")
	kind := object.GVK(content).GroupKind().String()
	wanted := cmp.Or(object.Get(content, "spec", "replicas"), any(int64(1)))
	ready, truth := wanted, "True"
	if fails {
		ready, truth = int64(0), "False"
	}
	switch kind {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps":
		status = object.Map{
			"observedGeneration": generation, "replicas": wanted, "updatedReplicas": wanted, "currentReplicas": wanted,
			"fullyLabeledReplicas": wanted, "readyReplicas": ready, "availableReplicas": ready,
		}
		if kind == "Deployment.apps" {
			reason := map[bool]string{false: "NewReplicaSetAvailable", true: "ProgressDeadlineExceeded"}[fails]
			status["conditions"] = append(conditions(truth, "Available"), object.Map{"type": "Progressing", "status": truth, "reason": reason})
		}
		return status
	case "DaemonSet.apps":
		return object.Map{
			"observedGeneration": generation, "desiredNumberScheduled": wanted, "currentNumberScheduled": wanted,
			"updatedNumberScheduled": wanted, "numberReady": ready, "numberAvailable": ready,
		}
	case "Pod":
		if phase := status["phase"]; phase == "Failed" || phase == "Succeeded" {
			return nil
		}
		return object.Map{"phase": "Running", "conditions": conditions(truth, "Ready")}
	case "Job.batch":
		if status["conditions"] != nil || object.Get(content, "spec", "suspend") == true {
			return nil
		}
		if fails {
			return object.Map{"startTime": epoch, "failed": int64(1), "conditions": conditions("True", "FailureTarget", "Failed")}
		}
		return object.Map{"startTime": epoch, "completionTime": epoch, "succeeded": int64(1), "conditions": conditions("True", "SuccessCriteriaMet", "Complete")}
	}
	if fails {
		return nil
	}
	switch kind {
	case "PersistentVolumeClaim":
		return object.Map{"phase": "Bound", "capacity": object.Get(content, "spec", "resources", "requests")}
	case "PodDisruptionBudget.policy":
		return object.Map{"observedGeneration": generation}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return object.Map{"conditions": conditions("True", "NamesAccepted", "Established")}
	case "APIService.apiregistration.k8s.io":
		return object.Map{"conditions": conditions("True", "Available")}
	case "Service":
		if object.String(content, "spec", "type") == "LoadBalancer" {
			return object.Map{"loadBalancer": object.Map{"ingress": []any{object.Map{"ip": "192.0.2.1"}}}}
		}
	}
	return nil
}
