// Package kube plans for Kubernetes objects, and knows without asking the server whether one needs a write.
//
// It is pure: objects go in, typed or unstructured, and a spec, a snapshot and a planner come out. Package
// executor lists the objects and carries out the plan.
//
//	adapter, err := kube.New(kube.Config{FieldManager: "shop-operator"})
//	planner, err := adapter.Planner()
//
//	resources, err := adapter.Resources(deployment, service)
//	spec, err := adapter.Spec(resources...)
//	snapshot, err := adapter.Snapshot(kube.Listing{Owner: kube.Owner{Name: "shop"}, Objects: live})
//	p, err := planner.Build(spec, snapshot, plan.Options{Owner: "shop", Prune: true})
//
// An object is judged as a forced server-side apply would treat it, from the schema of its kind and its
// managedFields. Where either is missing, the fields that the manifest states and the digest in the object's
// record decide.
//
// Only what is provably the owner's is pruned: a label is not enough, as labels get copied. See [Adapter.Snapshot].
//
// The Value of a resource, an instance or an operation is the object, with the Go type in which it was given.
package kube
