package builtin

import (
	"reflect"
	"strings"

	certificatesv1beta1 "k8s.io/api/certificates/v1beta1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	storagemigrationv1beta1 "k8s.io/api/storagemigration/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// betaModels has the kinds that have no stable version in k8s.io v0.36.
var betaModels = map[string]reflect.Type{
	"ClusterTrustBundle.certificates.k8s.io":          reflect.TypeFor[certificatesv1beta1.ClusterTrustBundle](),
	"PodCertificateRequest.certificates.k8s.io":       reflect.TypeFor[certificatesv1beta1.PodCertificateRequest](),
	"DeviceTaintRule.resource.k8s.io":                 reflect.TypeFor[resourcev1beta2.DeviceTaintRule](),
	"StorageVersionMigration.storagemigration.k8s.io": reflect.TypeFor[storagemigrationv1beta1.StorageVersionMigration](),
}

// modelOf returns the Go type for which this package states the defaults and locks of a version, or nil.
func modelOf(gvk schema.GroupVersionKind) reflect.Type {
	if model, ok := betaModels[gvk.GroupKind().String()]; ok {
		return model
	}
	if strings.Contains(gvk.Version, "alpha") || strings.Contains(gvk.Version, "beta") {
		gvk.Version = "v1"
	}
	return Scheme().AllKnownTypes()[gvk]
}

// A variant is a version that borrows the defaults and locks of its model, for the fields that both have.
type variant struct {
	strategy
	model strategy
}

func (v variant) Store(obj, old object.Map) (object.Map, error) {
	own, err := v.strategy.Store(obj, old)
	if err != nil {
		return nil, err
	}
	// An object that the model cannot read has nothing to borrow.
	if modelled, err := v.model.Store(own, old); err == nil {
		fillUnset(own, modelled)
	}
	return v.strategy.Store(own, nil)
}

func (v variant) Locks(old, next object.Map, minor int) []rule.Lock {
	return v.model.Locks(old, next, minor)
}

// fillUnset gives value, in place, each field that is set only in from.
func fillUnset(value, from any) {
	if fields, ok := value.(object.Map); ok {
		for name, child := range object.Child(from) {
			if own := fields[name]; own == nil || own == "" || own == int64(0) {
				fields[name] = child
			} else {
				fillUnset(own, child)
			}
		}
	}
	if items, others := object.List(value), object.List(from); len(items) == len(others) {
		for i := range items {
			fillUnset(items[i], others[i])
		}
	}
}
