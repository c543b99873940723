package controller

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/offline"
	"github.com/reconplan/reconplan/hash"
)

// contentAnnotation has a digest of what a workload restarts on. In its Pod template, it is what rolls the Pods.
const contentAnnotation = offline.ContentAnnotation

// RestartOn rolls the Pods of a workload whenever the data of some ConfigMaps or Secrets changes. It does so
// by a digest in the Pod template. A workload that is taken over gets that only with the first change, so that
// taking it over restarts nothing.
func (c *Child) RestartOn(sources ...Source) *Child {
	c.restartOn, c.uses = append(c.restartOn, sources...), append(c.uses, sources...)
	return c
}

// stampContent writes the digest into the workload. All its sources have their final values by then.
func (c *Child) stampContent() error {
	if len(c.restartOn) == 0 {
		return nil
	}
	podSpec, _ := builtin.PodSpecPath(schema.ParseGroupKind(c.key.Kind))
	if len(podSpec) < 2 {
		return errors.New("RestartOn needs a Pod template; to replace a bare Pod, put a digest of the data into its spec, as an environment variable")
	}
	inTemplate := slices.Concat(podSpec[:len(podSpec)-1], []string{"metadata", "annotations", contentAnnotation})

	var wanted, present []object.Map
	for _, s := range c.restartOn {
		source := s.self()
		next := source.live
		switch child, isChild := s.(*Child); {
		case isAbsent(s):
			continue
		case source.key.Kind != "ConfigMap" && source.key.Kind != "Secret":
			return fmt.Errorf("RestartOn names %v, which is no ConfigMap or Secret", source.key)
		case isChild && !child.isKnown(), !isChild && next == nil:
			c.waitsFor = "waiting for the data of " + source.key.String()
			return nil
		case isChild:
			next = child.desired
		}
		wanted, present = append(wanted, dataOf(next)), append(present, dataOf(source.live))
	}
	digest := c.digestOf(wanted)
	if c.live != nil && object.Get(contentOf(c.live), inTemplate...) == nil {
		if baseline := cmp.Or(c.live.GetAnnotations()[contentAnnotation], c.digestOf(present)); baseline == digest {
			annotate(c.desired, contentAnnotation, baseline)
			return nil
		}
	}
	return edit(c.desired, func(content object.Map) error { return unstructured.SetNestedField(content, digest, inTemplate...) })
}

// digestOf is keyed with Config.DigestKey, if there is one. The order of the sources does not count.
func (c *Child) digestOf(data []object.Map) string {
	hasher, digests := hash.Hasher{Key: c.pass.adapter.Config().DigestKey}, make([]hash.Digest, len(data))
	for i := range data {
		digests[i], _ = hasher.Sum(data[i]) // the adapter reports an object that cannot be read
	}
	slices.Sort(digests)
	digest, _ := hasher.Sum(digests)
	return string(digest)
}

// dataOf returns the data of a ConfigMap or a Secret, as the server stores it.
func dataOf(obj client.Object) object.Map {
	content, data := contentOf(obj), object.Map{}
	maps.Copy(data, object.Child(content, "data"))
	maps.Copy(data, object.Child(content, "binaryData"))
	for key := range object.Child(content, "stringData") {
		data[key] = base64.StdEncoding.EncodeToString([]byte(object.String(content, "stringData", key)))
	}
	return data
}
