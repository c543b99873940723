package controller

import (
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// followDefinitions starts and stops the watches of optional kinds as their CRDs come and go.
func (w *watches) followDefinitions() error {
	definitions := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	informer, err := w.cache.GetInformer(w.ctx, definitions, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	notice := func(obj any) {
		name, _ := toolscache.DeletionHandlingObjectToName(obj) // then it is in no group
		if slices.ContainsFunc(w.kinds, func(k kind) bool { return k.optional && strings.HasSuffix(name.Name, "."+k.Group) }) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}
	go w.recheckAfter(changed)
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: notice, UpdateFunc: func(_, obj any) { notice(obj) }, DeleteFunc: notice})
	return err
}

// recheckAfter asks the server a few times after each change, as its discovery lags behind its CRDs, and for as long as that fails.
func (w *watches) recheckAfter(changed <-chan struct{}) {
	const first, last = 100 * time.Millisecond, 10 * time.Second
	var (
		delay time.Duration
		again <-chan time.Time
	)
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-changed:
			delay = first
		case <-again:
			delay *= 3
		}
		if err := w.recheck(); err != nil {
			log.FromContext(w.ctx).Error(err, "Cannot tell which optional kinds are served")
			delay = min(delay, last)
		}
		if again = nil; delay <= last {
			again = time.After(delay)
		}
	}
}

func (w *watches) recheck() (err error) {
	for _, k := range w.kinds {
		if k.optional {
			err = errors.Join(err, w.recheckKind(k))
		}
	}
	return err
}

func (w *watches) recheckKind(k kind) error {
	w.starting.Lock()
	defer w.starting.Unlock()
	was := w.known(k.name())
	now, err := w.discover(k)
	if err != nil || was != nil && was.served == now.served {
		return err
	}
	if err := w.begin(now); err != nil {
		return err
	}
	if was != nil && was.served {
		err = w.cache.RemoveInformer(w.ctx, was.empty)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for req := range w.followed {
		w.queue.Add(req)
	}
	return err
}
