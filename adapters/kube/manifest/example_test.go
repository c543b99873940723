package manifest_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

func ExampleRead() {
	manifests, err := manifest.Read("shop.yaml", strings.NewReader(`# The shop.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: shop}}
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range manifests {
		fmt.Printf("%s %s from %v\n", m.Object.GetKind(), m.Object.GetName(), m.Source)
	}
	// Output:
	// Namespace shop from shop.yaml:2: document 1
	// ConfigMap web from shop.yaml:6: document 2, item 1
}

func ExampleError() {
	_, err := manifest.Read("shop.yaml", strings.NewReader("apiVersion: v1\nkind: Namespace\n"))
	fmt.Println(err)
	// Output: shop.yaml:1: document 1: not a Kubernetes object: metadata.name is missing
}
