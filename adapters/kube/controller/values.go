package controller

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// This file has the ways in which a child takes a value from what is live.

// Take has a child take a value from the live state of another object:
//
//	controller.Take(config, service, func(cm *corev1.ConfigMap, s *corev1.Service) bool {
//		cm.Data["ip"] = s.Spec.ClusterIP
//		return s.Spec.ClusterIP != ""
//	})
//
// fill reports whether the value is there, and must not change the live object. Until it is, and while the other
// is missing or about to be replaced, the child is left as it is, and what needs the child waits.
func Take[T, From client.Object](c *Child, from Source, fill func(child T, live From) bool) *Child {
	source := from.self()
	if c.uses = append(c.uses, from); !c.added || isAbsent(from) {
		return c
	}
	child, isT := c.desired.(T)
	other, isChild := from.(*Child)
	switch {
	case !isT:
		c.fault = fmt.Errorf("the child is a %T, and the function given to Take fills a %T", c.desired, child)
	case source.live == nil || isChild && !other.isOurs() || c.pass.replaced[source.key]:
		c.waitsFor = "waiting for a value of " + source.key.String() + ", which is yet to be made"
	default:
		live, err := as[From](source.live)
		if c.fault = cmp.Or(c.fault, err); err == nil && !fill(child, live) {
			c.waitsFor = "waiting for a value that " + source.key.String() + " does not have yet"
		}
	}
	c.pass.providers[source.key] = true
	return c
}

// isAbsent reports whether a source is missing, and may be.
func isAbsent(s Source) bool {
	if input, ok := s.(*Input); ok {
		return input.live == nil && (input.optional || input.key.Name == "")
	}
	return !s.(*Child).added
}

// GenerateOnce gives a Secret a key whose value is made once, and then kept as it is live. [crypto/rand.Text] will
// do for a password. If the key or the Secret is deleted, the value is made again. So a change that
// replaces the Secret, such as another type, waits for approval.
func (c *Child) GenerateOnce(key string, generate func() string) *Child {
	if !c.added {
		return c
	}
	if c.key.Kind != "Secret" {
		c.fault = errors.New("only a Secret can have a value that is generated once")
		return c
	}
	value := object.String(contentOf(c.live), "data", key)
	c.generates = true
	if c.followsLive = append(c.followsLive, object.Pattern{"data", key}); c.pass.repeatable {
		generate = func() string { return "generated-" + key }
	}
	if value == "" {
		value = base64.StdEncoding.EncodeToString([]byte(generate()))
	}
	c.fault = cmp.Or(c.fault, edit(c.desired, func(secret object.Map) error {
		unstructured.RemoveNestedField(secret, "stringData", key)
		return unstructured.SetNestedField(secret, value, "data", key)
	}))
	return c
}

// LeaveField leaves a field to another writer, as LeaveField("spec", "replicas") does to an autoscaler. The value
// that the child states is only the one to create it with. Call it while there is such a writer.
func (c *Child) LeaveField(path ...string) *Child {
	if len(path) == 0 {
		c.fault = errors.New("LeaveField needs a path")
	} else {
		c.left, c.followsLive = append(c.left, path), append(c.followsLive, path)
	}
	return c
}

// leaveFields states each field that is left as it is live, or not at all once another manager has it. To
// drop it sooner would reset it to its default.
func (c *Child) leaveFields() error {
	if len(c.left) == 0 || c.live == nil {
		return nil
	}
	live := contentOf(c.live)
	return edit(c.desired, func(content object.Map) (err error) {
		for _, path := range c.left {
			if value := object.Get(live, path...); value == nil || c.othersManage(path) {
				unstructured.RemoveNestedField(content, path...)
			} else {
				err = cmp.Or(err, unstructured.SetNestedField(content, value, path...))
			}
		}
		return err
	})
}

func (c *Child) othersManage(path []string) bool {
	config, fields := c.pass.adapter.Config(), make([]string, len(path))
	for i, name := range path {
		fields[i] = "f:" + name
	}
	return slices.ContainsFunc(c.live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		var owned object.Map
		text, _ := json.Marshal(entry.FieldsV1) // what cannot be read owns nothing
		ours := entry.Manager == config.FieldManager || entry.Manager == kube.PreparationManager || slices.Contains(config.FormerManagers, entry.Manager)
		return (!ours || entry.Subresource != "") && json.Unmarshal(text, &owned) == nil && object.Get(owned, fields...) != nil
	})
}
