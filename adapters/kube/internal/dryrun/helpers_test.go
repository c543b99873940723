package dryrun

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func parse(tb testing.TB, text string) object.Map {
	tb.Helper()
	var obj object.Map
	require.NoError(tb, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func widgetCRD(tb testing.TB) object.Map {
	tb.Helper()
	text, err := os.ReadFile("testdata/widget-crd.yaml")
	require.NoError(tb, err)
	return parse(tb, string(text))
}
