package kubetest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// A tap sits between a manager and the server, so that the client and the cache under test are the real ones.
type tap struct {
	writes, events, reads lines
	allowance             atomic.Int64 // one more than the writes that may still be sent; 0 for any number
	held                  sync.Map     // from a resource to a channel that is closed when its watches may go on
}

func (t *tap) hold(resource string) (release func()) {
	gate := make(chan struct{})
	t.held.Store(resource, gate)
	return sync.OnceFunc(func() { close(gate) })
}

type transport struct {
	*tap
	next http.RoundTripper
}

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	info, err := requests.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	switch {
	case req.Method == http.MethodGet || req.URL.Query().Has("dryRun"):
		t.reads.add(info.Verb + " " + req.URL.Path)
	case info.Resource != "events" && !t.spend():
		return nil, errors.New("the controller has been killed")
	default:
		defer t.note(req, info) // once it has landed
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil && info.Verb == "watch" {
		resp.Body = heldBody{resp.Body, req.Context(), t.tap, info.Resource}
	}
	return resp, err
}

// spend reports whether one more write may be sent.
func (t *tap) spend() bool {
	for {
		if left := t.allowance.Load(); left <= 1 || t.allowance.CompareAndSwap(left, left-1) {
			return left != 1
		}
	}
}

func (t *tap) note(req *http.Request, info *request.RequestInfo) {
	verb, log := info.Verb, &t.writes
	if strings.HasPrefix(req.Header.Get("Content-Type"), "application/apply-patch") {
		verb = "apply"
	}
	if info.Resource == "events" {
		log = &t.events
	}
	log.add(verb + " " + path.Join(info.Resource, info.Name, info.Subresource))
}

// A heldBody is the stream of a watch.
type heldBody struct {
	io.ReadCloser
	ctx      context.Context
	tap      *tap
	resource string
}

// Read waits after reading, since a watch is mostly inside a Read already when its resource is held.
func (b heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if gate, ok := b.tap.held.Load(b.resource); ok {
		select {
		case <-gate.(chan struct{}):
		case <-b.ctx.Done():
		}
	}
	return n, err
}

// lines is a log that is safe for concurrent use.
type lines struct {
	mu  sync.Mutex
	all []string
}

func (l *lines) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, line)
}

func (l *lines) take() (all []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all, l.all = l.all, nil
	return all
}
