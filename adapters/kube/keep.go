package kube

import "strings"

// A wish is what an object's annotations say of its deletion, in the words of the tools that people come from.
type wish struct {
	keep    bool // it is forgotten, not deleted
	confirm bool // it is deleted only with approval
}

const (
	fluxPrune     = "kustomize.toolkit.fluxcd.io/prune"
	fluxReconcile = "kustomize.toolkit.fluxcd.io/reconcile"
	argoOptions   = "argocd.argoproj.io/sync-options"
)

var keepAnnotations = [...]struct{ name, value string }{
	{"cli-utils.sigs.k8s.io/on-remove", "keep"},
	{"client.lifecycle.config.k8s.io/deletion", "detach"},
	{"helm.sh/resource-policy", "keep"},
	{fluxPrune, "disabled"},
	{fluxReconcile, "disabled"},
}

// wishOf overlooks case and spaces, as Helm does: whoever wrote "Keep" did not mean "delete".
func wishOf(obj Object) (w wish) {
	says := func(text, word string) bool { return text != "" && strings.EqualFold(strings.TrimSpace(text), word) }
	annotations, labels := annotationsOf(obj), labelsOf(obj)
	for _, a := range keepAnnotations {
		w.keep = w.keep || says(annotations.get(a.name), a.value)
	}
	w.keep = w.keep || says(labels.get(fluxPrune), "disabled") || says(labels.get(fluxReconcile), "disabled")
	for option := range strings.SplitSeq(annotations.get(argoOptions), ",") {
		w.keep = w.keep || says(option, "Prune=false") || says(option, "Delete=false")
		w.confirm = w.confirm || says(option, "Prune=confirm") || says(option, "Delete=confirm")
	}
	return w
}
