package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

var twoPorts = []corev1.ServicePort{{Name: "http", Port: 80}, {Name: "admin", Port: 9000}}

func TestParseRoutes(t *testing.T) {
	want := []*route{
		{Name: "admin", Host: "*.example.com", Path: "/admin/", Port: "admin", portNumber: 9000},
		{Name: "site", Path: "/", Port: "80", portNumber: 80},
	}
	for name, text := range map[string]string{
		"JSON":                    `[{"name": "admin", "host": "*.example.com", "path": "/admin/", "port": "admin"}, {"name": "site", "port": 80}]`,
		"JSON with tabs":          "[\n\t{\"name\": \"admin\", \"host\": \"*.example.com\", \"path\": \"/admin/\", \"port\": \"admin\"},\n\t{\"name\":\"site\",\"port\":80}\n]\n",
		"YAML with a comment":     "# ours\n- {name: admin, host: '*.example.com', path: /admin/, port: admin}\n- name: site\n  port: 80\n",
		"a byte-order mark, CRLF": "\ufeff- {name: admin, host: '*.example.com', path: /admin/, port: admin}\r\n- name: site\r\n  port: 80\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parseRoutes(text, twoPorts)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestParseRoutesNamesTheFault(t *testing.T) {
	tests := []struct{ text, want string }{
		{``, "it is empty"},
		{`null`, "it is empty"},
		{`[{name: a`, "line 1"},
		{`{name: a, port: 80}`, "cannot unmarshal !!map"},
		{`[{name: a, port: 80, hots: a.example.com}]`, "field hots not found"},
		{`[{name: a, port: 80, name: b}]`, `"name" already defined`},
		{`[{name: a, port: 80}] [{name: b, port: 80, path: /b}]`, "there is more after the list"},
		{"[{name: a, port: 80}]\n---\n[{name: b, port: 80, path: /b}]", "there is more after the list"},
		{`[null]`, "route 1: it is empty"},
		{`[{port: 80}]`, `route 1: the name "" is not a DNS label`},
		{`[{name: a.b, port: 80}]`, `route 1: the name "a.b" is not a DNS label`},
		{`[{name: a, port: 80, host: "https://a"}]`, `route 1: the host "https://a" is not a DNS name`},
		{`[{name: a, port: 80, host: 192.0.2.1}]`, `route 1: the host "192.0.2.1" is not a DNS name`},
		{`[{name: a, port: 80, path: api}]`, `route 1: the path "api" is not absolute and clean`},
		{`[{name: a, port: 80, path: /a/../b}]`, "is not absolute and clean"},
		{`[{name: a, port: 80, path: //}]`, "is not absolute and clean"},
		{`[{name: a, port: 80, path: /a%2Fb}]`, "is not absolute and clean"},
		{`[{name: a}]`, "route 1: it needs a port, as the Service has 2"},
		{`[{name: a, port: 81}]`, `route 1: the Service has no port "81"`},
		{`[{name: a, port: grpc}]`, `route 1: the Service has no port "grpc"`},
		{`[{name: a, port: 80}, {name: a, port: 80, path: /b}]`, `route 2: the name "a" is used twice`},
		{`[{name: a, port: 80}, {name: b, port: 9000, path: /}]`, `route 2: "/" is routed twice`},
	}
	for _, test := range tests {
		t.Run(test.text, func(t *testing.T) {
			got, err := parseRoutes(test.text, twoPorts)
			assert.ErrorContains(t, err, test.want)
			assert.Nil(t, got)
		})
	}
}
