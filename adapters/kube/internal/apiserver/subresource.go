package apiserver

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c *modelClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *modelClient) SubResource(name string) client.SubResourceClient { return subresource{c, name} }

// A subresource is the status or, without a name, the object itself.
type subresource struct {
	client *modelClient
	name   string
}

func (s subresource) ifKnown(do func() error) error {
	if s.name != "" && s.name != "status" {
		return unsupported("subresource " + s.name)
	}
	return do()
}

func (s subresource) Get(ctx context.Context, obj, into client.Object, _ ...client.SubResourceGetOption) error {
	return s.ifKnown(func() error { return s.client.Get(ctx, client.ObjectKeyFromObject(obj), into) })
}

func (s subresource) Update(_ context.Context, obj client.Object, options ...client.SubResourceUpdateOption) error {
	o := new(client.SubResourceUpdateOptions).ApplyOptions(options)
	return s.ifKnown(func() error { return s.client.update(obj, &o.UpdateOptions, s.name != "") })
}

func (s subresource) Patch(_ context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	o := new(client.SubResourcePatchOptions).ApplyOptions(options)
	return s.ifKnown(func() error { return s.client.patch(obj, patch, &o.PatchOptions, s.name != "") })
}

func (s subresource) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return unsupported("subresource " + s.name)
}

func (s subresource) Apply(context.Context, runtime.ApplyConfiguration, ...client.SubResourceApplyOption) error {
	return unsupported("apply to a subresource")
}
