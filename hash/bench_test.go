package hash_test

import (
	"crypto/sha256"
	"encoding/json"
	"testing"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
)

// BenchmarkSum hashes a plain struct of about 600 bytes of JSON, as a planner
// does for every resource.
func BenchmarkSum(b *testing.B) {
	type port struct {
		Name     string `json:"name"`
		Port     int    `json:"port"`
		Protocol string `json:"protocol"`
	}
	v := &struct {
		Name     string            `json:"name"`
		Image    string            `json:"image"`
		User     string            `json:"user"`
		Restart  string            `json:"restart"`
		Args     []string          `json:"args"`
		Env      map[string]string `json:"env"`
		Labels   map[string]string `json:"labels"`
		Ports    []port            `json:"ports"`
		Memory   int64             `json:"memory"`
		CPUs     float64           `json:"cpus"`
		ReadOnly bool              `json:"readOnly"`
		Hostname string            `json:"hostname,omitempty"`
	}{
		Name: "checkout", Image: "example.com/shop/checkout:2.14.1", User: "10001:10001", Restart: "unless-stopped",
		Args:   []string{"--config=/etc/checkout/config.yaml", "--log-format=json", "--listen=:8080"},
		Env:    map[string]string{"LOG_LEVEL": "info", "DATABASE_HOST": "postgres.shop.svc", "DATABASE_NAME": "checkout", "REGION": "eu-west"},
		Labels: map[string]string{"app.kubernetes.io/name": "checkout", "app.kubernetes.io/part-of": "shop", "example.com/team": "payments"},
		Ports:  []port{{"http", 8080, "TCP"}, {"metrics", 9090, "TCP"}},
		Memory: 512 << 20, CPUs: 0.5, ReadOnly: true,
	}
	for _, c := range []struct {
		name   string
		hasher hash.Hasher
	}{
		{"plain", hash.Hasher{}},
		{"costs", hasher(b, diff.Exact("**"), diff.Costs(diff.Replace, "image"))},
		{"keyed", hasher(b, diff.Keyed("ports", "name"), diff.Ignore("user"))},
		{"hmac", hash.Hasher{Key: []byte("key")}},
	} {
		b.Run("impl="+c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := c.hasher.Sum(v); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("impl=json+sha256", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			document, err := json.Marshal(v)
			if err != nil {
				b.Fatal(err)
			}
			sha256.Sum256(document)
		}
	})
}

func hasher(tb testing.TB, rules ...diff.Rule) hash.Hasher {
	tb.Helper()
	compiled, err := diff.Compile(rules...)
	if err != nil {
		tb.Fatal(err)
	}
	return hash.Hasher{Rules: compiled}
}
