package kube_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconplan/reconplan/adapters/kube"
)

func TestOwnerName(t *testing.T) {
	seen := map[string]bool{}
	for _, parts := range [][3]string{
		{"App.example.com", "n1", "shop"}, {"App.example.com", "n2", "shop"}, {"Site.example.com", "n1", "shop"}, {"App.example.com", "", "n1shop"},
		{"ClusterRole", "", "system:a.b"}, {"ClusterRole", "", "system-a-b"}, {"ClusterRole", "", ":ü"}, {"App", "n", strings.Repeat("a", 253)}, {},
	} {
		name := kube.OwnerName(parts[0], parts[1], parts[2])
		assert.Empty(t, validation.IsValidLabelValue(name), name)
		assert.False(t, seen[name], name)
		seen[name] = true
	}
	assert.Equal(t, "shop-jl2at2ll5ouz", kube.OwnerName("App.example.com", "n1", "shop"), "objects carry it")
}
