//go:build e2e

package histories

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/plan"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first generated history")
	histories = flag.Uint64("histories", 40, "number of generated histories")
)

// A family is all the manifests of one kind; see testdata/kinds.yaml.
type family struct {
	Base, Drift, Extra object.Map
	Pod                string
	Versions           []object.Map
	Slots              []slot
}

type slot struct {
	At string
	Of []object.Map
}

func readFamilies(t *testing.T) []family {
	var file struct {
		CommonSlots, PodSlots []slot
		Kinds                 []family
	}
	require.NoError(t, yaml.Unmarshal(must(os.ReadFile("testdata/kinds.yaml")), &file))
	for i, f := range file.Kinds {
		f.Slots = slices.Concat([]slot{{Of: f.Versions}}, f.Slots, file.CommonSlots)
		for _, s := range file.PodSlots {
			if f.Pod != "" {
				f.Slots = append(f.Slots, slot{strings.Trim(f.Pod+"."+s.At, "."), s.Of})
			}
		}
		file.Kinds[i] = f
	}
	return file.Kinds
}

// merged returns base with more laid over it. It may change base.
func merged(base, more any) any {
	fields, items := object.Child(base), object.List(base)
	switch {
	case fields != nil && object.Child(more) != nil:
		for name, value := range object.Child(more) {
			fields[name] = merged(fields[name], value)
		}
		return fields
	case items != nil && object.List(more) != nil:
		for i, item := range object.List(more) {
			if i == len(items) {
				items = append(items, nil)
			}
			items[i] = merged(items[i], item)
		}
		return items
	}
	return runtime.DeepCopyJSONValue(more)
}

// nestedAt returns an object with a value at a dotted path, in which 0 is a list's first item.
func nestedAt(path string, value any) any {
	for _, name := range slices.Backward(strings.FieldsFunc(path, func(r rune) bool { return r == '.' })) {
		if name == "0" {
			value = []any{value}
		} else {
			value = object.Map{name: value}
		}
	}
	return value
}

// A history is the life of one object, which is drawn from a seed.
type history struct {
	*world
	*rand.Rand
	family
	// choices has an index for each slot, or -1. The first slot has the versions.
	choices   []int
	strangers []*unstructured.Unstructured
	// extraOn is the uid of the object to which another manager has added something.
	extraOn string
	// held says that the last plan could not write, not even a label that kubectl had removed.
	held  bool
	story []string
	tally map[string]int
}

var errStrangerDeleted = errors.New("a stranger was deleted")

func testGenerated(t *testing.T, s *server) {
	families, total := readFamilies(t), map[string]int{}
	var mu sync.Mutex
	t.Cleanup(func() { t.Log(total) })
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
			defer cancel()
			h := newHistory(&world{server: s, ctx: ctx, owner: fmt.Sprint("h", seed)}, families, seed)
			err := h.run()
			mu.Lock()
			defer mu.Unlock()
			for what, n := range h.tally {
				total[what] += n
			}
			if total["histories"]++; err != nil {
				total["broken"]++
				t.Errorf("%s\n%v", strings.Join(h.story, "\n"), err)
			}
		})
	}
}

func newHistory(w *world, families []family, seed uint64) *history {
	h := &history{world: w, Rand: rand.New(rand.NewPCG(seed, 0)), tally: map[string]int{}}
	h.family = families[h.IntN(len(families))]
	h.namespace = []string{plain, plain, mutated}[h.IntN(3)]
	if h.IntN(5) > 0 {
		h.former = []string{kube.ClientSideApply}
	}
	h.choices = slices.Repeat([]int{-1}, len(h.Slots))
	h.reroll(len(h.Slots))
	h.kinds = []kube.Object{h.manifest()}
	h.tell("in %s, with the former managers %q", h.namespace, h.former)
	return h
}

func (h *history) tell(format string, args ...any) {
	h.story = append(h.story, fmt.Sprintf(format, args...))
}

func (h *history) manifest() *unstructured.Unstructured {
	content := merged(nil, h.Base)
	for i, choice := range h.choices {
		if choice >= 0 {
			content = merged(content, nestedAt(h.Slots[i].At, h.Slots[i].Of[choice]))
		}
	}
	return h.place(parse(string(must(json.Marshal(content)))))
}

func (h *history) reroll(slots int) {
	for range slots {
		h.choose(h.IntN(len(h.Slots)))
	}
}

func (h *history) choose(slot int) { h.choices[slot] = h.IntN(len(h.Slots[slot].Of)+1) - 1 }

// run takes three to eight steps, and returns the first breach of the promise.
func (h *history) run() error {
	steps := []func() error{h.edit, h.edit, h.edit, h.moveVersion, h.useKubectl, h.drift, h.addBeside, h.copyMarks, h.crash}
	if err := []func() error{h.edit, h.useKubectl}[h.IntN(2)](); err != nil {
		return err
	}
	for range 2 + h.IntN(6) {
		if err := steps[h.IntN(len(steps))](); err != nil {
			return err
		}
	}
	return h.prune()
}

func (h *history) edit() error {
	h.reroll(1 + h.IntN(2+len(h.Slots)/2))
	return h.reconcile()
}

func (h *history) moveVersion() error {
	if len(h.Versions) == 0 {
		return h.edit()
	}
	h.choose(0)
	return h.reconcile()
}

// useKubectl goes on whether or not the server takes kubectl's patch.
func (h *history) useKubectl() error {
	h.staleDefaults = []string{"imagePullPolicy", "policyTypes", "partition"}
	h.extraOn = "" // "labels: null" removes them all
	h.reroll(h.IntN(3))
	h.tell("kubectl apply %s: %v", must(json.Marshal(h.manifest())), h.applyClientSide(h.manifest()))
	h.reroll(h.IntN(4))
	return h.reconcile()
}

func (h *history) drift() error {
	if h.Drift == nil {
		return h.edit()
	}
	h.tell("kubectl patch %v: %v", h.Drift, h.patchAs("kubectl-patch", h.manifest(), h.Drift))
	return h.reconcile()
}

// addBeside has another manager add fields, by an apply or by a patch.
func (h *history) addBeside() error {
	extra := object.Map{"metadata": object.Map{"labels": object.Map{other: other}}}
	maps.Copy(extra, h.Extra)
	live, err := h.live(h.manifest())
	if apierrors.IsNotFound(err) {
		return h.reconcile()
	} else if err != nil {
		return err
	}
	if h.IntN(2) == 0 {
		err = h.patchAs(other, live, extra)
	} else {
		extra["apiVersion"], extra["kind"] = h.Base["apiVersion"], h.Base["kind"]
		err = h.applyAs(other, h.place(&unstructured.Unstructured{Object: extra}))
	}
	h.tell("another manager adds %v", extra)
	h.extraOn = string(live.GetUID())
	return errors.Join(err, h.reconcile())
}

// copyMarks makes a stranger with the object's labels, and perhaps its annotations.
func (h *history) copyMarks() error {
	stranger := h.manifest()
	live, err := h.live(stranger)
	if apierrors.IsNotFound(err) {
		return h.reconcile()
	} else if err != nil {
		return err
	}
	stranger.SetName(fmt.Sprint(h.owner, "-copy", len(h.strangers)))
	if stranger.SetLabels(live.GetLabels()); h.IntN(2) == 0 {
		stranger.SetAnnotations(live.GetAnnotations())
	}
	h.tell("someone copies the marks to %s", stranger.GetName())
	h.strangers = append(h.strangers, stranger)
	return errors.Join(h.Create(h.ctx, stranger, client.FieldOwner("copier")), h.reconcile())
}

// crash ends a pass before one of its writes. The next pass has the manifest from before, or the same one.
func (h *history) crash() error {
	before := slices.Clone(h.choices)
	h.reroll(2 + len(h.Slots)/2)
	h.writesLeft = 2 + h.IntN(2)
	h.tell("a crash before write %d of %s", h.writesLeft, must(json.Marshal(h.manifest())))
	if _, err := h.converge(h.manifest()); err != nil && !errors.Is(err, errCrash) {
		return err
	}
	if h.writesLeft = 0; h.IntN(2) == 0 {
		h.choices = before
	}
	return h.reconcile()
}

func (h *history) reconcile() error {
	manifest := h.manifest()
	h.tell("reconcile %s", must(json.Marshal(manifest)))
	p, err := h.converge(manifest)
	if err != nil {
		return err
	}
	if err := h.checkOthers(manifest); err != nil {
		return err
	}
	h.held = len(p.Held()) > 0
	// Only a manager that is not taken over can keep an object from its manifest. The plan must name that manager
	// or, if it has lost a field to our apply, the field.
	difference := h.unlikeFresh(manifest)
	saysSo := h.former == nil && (strings.Contains(notices(p), kube.ClientSideApply) || strings.Contains(notices(p), "no manager owns"))
	switch {
	case difference == "" && p.Status() == plan.Converged:
		h.tally["as a fresh install"]++
	case saysSo:
		h.tally["the plan says what stays"]++
	default:
		return fmt.Errorf("the plan is %v, and says %q; -fresh +live:\n%s\nmanagedFields: %s", p.Status(), notices(p), difference, h.managedFields(manifest))
	}
	return nil
}

func (h *history) managedFields(manifest *unstructured.Unstructured) []byte {
	live, _ := h.live(manifest) // one that is missing has none
	return must(json.Marshal(live.GetManagedFields()))
}

func (h *history) checkOthers(manifest *unstructured.Unstructured) error {
	for _, stranger := range h.strangers {
		if _, err := h.live(stranger); err != nil {
			h.tally["strangers deleted"]++
			return errors.Join(errStrangerDeleted, err)
		}
	}
	if h.extraOn == "" {
		return nil
	}
	if live, err := h.live(manifest); err == nil && string(live.GetUID()) == h.extraOn && live.GetLabels()[other] == "" {
		return errors.New("another manager's label is gone")
	}
	return nil
}

// prune ends the history: the object goes, and no stranger does.
func (h *history) prune() error {
	h.tell("prune")
	p, err := h.converge()
	if err != nil {
		return err
	}
	if _, err := h.live(h.manifest()); !apierrors.IsNotFound(err) && !h.held {
		return errors.Join(fmt.Errorf("the object was not pruned: %v", p), err)
	}
	err = h.checkOthers(h.manifest())
	for _, stranger := range h.strangers { // they hold node ports
		err = errors.Join(err, h.Delete(h.ctx, stranger, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
	return err
}
