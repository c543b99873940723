//go:build e2e

package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync"

	"github.com/stretchr/testify/assert"
)

// A turnstile lets one call at a time reach the engine, and shows each answer to a function before it goes back.
type turnstile struct {
	mu     sync.Mutex
	engine http.RoundTripper
	see    func(*http.Response) error
}

func (t *turnstile) RoundTrip(r *http.Request) (*http.Response, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	response, err := t.engine.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if err := t.see(response); err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, nil
}

// through returns the stage as a command sees it behind a turnstile.
func (s *stage) through(see func(*http.Response) error) *stage {
	s.Helper()
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out = r.Out.WithContext(s.Context()) // a call goes on if its caller is killed
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine"
		},
		Transport: &turnstile{engine: s.transport(), see: see},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	})
	s.Cleanup(proxy.Close)
	behind := *s
	behind.host, behind.proxy = "tcp://"+proxy.Listener.Addr().String(), proxy
	return &behind
}

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// readOnly returns the stage for a command that must write nothing.
func (s *stage) readOnly() *stage {
	return s.through(func(r *http.Response) error {
		assert.False(s, isWrite(r.Request), "%s %s", r.Request.Method, r.Request.URL)
		return nil
	})
}
