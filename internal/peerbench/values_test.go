package peerbench

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mitchellh/hashstructure/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/dump"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
)

//go:embed testdata/deployment.json
var deployment []byte

func editedDeployment(from, to string) []byte {
	return bytes.Replace(deployment, []byte(from), []byte(to), 1)
}

// Each call of decode gives a value that shares no memory with any other.
var valueForms = []struct {
	name   string
	decode func(testing.TB, []byte) any
}{
	{"typed", decodeAs[*appsv1.Deployment]},
	{"map", decodeAs[map[string]any]},
}

func decodeAs[T any](tb testing.TB, document []byte) any {
	var v T
	require.NoError(tb, json.Unmarshal(document, &v))
	return v
}

var hashers = []struct {
	name string
	sum  func(any) error
}{
	{"reconplan", func(v any) error {
		_, err := hash.Of(v)
		return err
	}},
	{"json+sha256", func(v any) error {
		document, err := json.Marshal(v)
		sha256.Sum256(document)
		return err
	}},
	{"hashstructure", func(v any) error {
		_, err := hashstructure.Hash(v, hashstructure.FormatV2, nil)
		return err
	}},
	{"dump+fnv", func(v any) error { // as Kubernetes hashes a pod template
		_, err := fmt.Fprint(fnv.New32a(), dump.ForHash(v))
		return err
	}},
}

func BenchmarkHash(b *testing.B) {
	for _, form := range valueForms {
		for _, impl := range hashers {
			b.Run("value="+form.name+"/impl="+impl.name, func(b *testing.B) {
				v := form.decode(b, deployment)
				b.ReportAllocs()
				for b.Loop() {
					if err := impl.sum(v); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

var comparers = []struct {
	name  string
	equal func(desired, live any) bool
}{
	{"reconplan", func(desired, live any) bool {
		changes, err := diff.Compare(desired, live)
		return err == nil && len(changes) == 0
	}},
	{"cmp", func(desired, live any) bool { return cmp.Equal(desired, live) }},
	{"deepequal", reflect.DeepEqual},
}

// In the changed case only reconplan says what changed; the others may stop at
// the first difference.
func BenchmarkDiff(b *testing.B) {
	cases := []struct {
		name string
		live []byte
	}{{"equal", deployment}, {"changed", editedDeployment("checkout:2.14.1", "checkout:2.14.0")}}
	for _, form := range valueForms {
		for _, c := range cases {
			for _, impl := range comparers {
				b.Run("value="+form.name+"/case="+c.name+"/impl="+impl.name, func(b *testing.B) {
					desired, live, equal := form.decode(b, deployment), form.decode(b, c.live), c.name == "equal"
					b.ReportAllocs()
					for b.Loop() {
						if impl.equal(desired, live) != equal {
							b.Fatal("wrong answer")
						}
					}
				})
			}
		}
	}
}

func TestQuantitiesCount(t *testing.T) {
	for _, form := range valueForms {
		small, large := form.decode(t, deployment), form.decode(t, editedDeployment("250m", "500m"))
		changes, err := diff.Compare(large, small)
		require.NoError(t, err)
		assert.Equal(t, `spec.template.spec.containers[0].resources.requests.cpu: "250m" → "500m"`, changes.String())

		before, err := hash.Of(small)
		require.NoError(t, err)
		after, err := hash.Of(large)
		require.NoError(t, err)
		assert.NotEqual(t, before, after)
	}
}
