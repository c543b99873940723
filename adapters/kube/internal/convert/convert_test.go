package convert_test

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"net/netip"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// assertAsJSON compares with what encoding/json writes, nulls aside.
func assertAsJSON(t *testing.T, pointer any) {
	t.Helper()
	text, err := json.Marshal(pointer)
	require.NoError(t, err)
	var want object.Map
	require.NoError(t, utiljson.Unmarshal(text, &want))
	got, err := convert.Options{}.Object(pointer)
	require.NoError(t, err)
	got, err = object.Clone(got)
	require.NoError(t, err)
	if !object.Equal(withoutNulls(want), withoutNulls(got)) {
		t.Errorf("%T (-want +got):\n%s", pointer, cmp.Diff(want, got))
	}
}

func withoutNulls(value any) any {
	for _, item := range object.List(value) {
		withoutNulls(item)
	}
	for name, child := range object.Child(value) {
		if withoutNulls(child) == nil {
			delete(object.Child(value), name)
		}
	}
	return value
}

func TestEveryBuiltInKindIsAsJSONWritesIt(t *testing.T) {
	for gvk, goType := range builtin.Scheme().AllKnownTypes() {
		if _, ok := reflect.New(goType).Interface().(metav1.Object); !ok || gvk.Kind == "CustomResourceDefinition" {
			continue
		}
		for seed := range int64(3) {
			obj := reflect.New(goType).Interface()
			fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(seed), serializer.NewCodecFactory(builtin.Scheme())).NilChance(0.3).Fill(obj)
			assertAsJSON(t, obj)
		}
	}
}

type (
	Inner    struct{ Name string }
	shadowed struct {
		Inner
		Name string
	}
	tree struct {
		Next *tree `json:"next,omitempty"`
	}
)

func TestUnusualTypesAreAsJSONWritesThem(t *testing.T) {
	for i, pointer := range []any{
		&shadowed{Inner{"inner"}, "outer"},
		&struct{ *Inner }{&Inner{"a"}},
		&struct {
			N int `json:"n,string"`
		}{7},
		&struct {
			Hidden string      `json:"-"`
			Zero   Inner       `json:"zero,omitzero"`
			Time   metav1.Time `json:"time,omitzero"`
			Ratio  float64
			Count  uint16
			Any    any
			Keys   map[int]bool
			Addr   netip.Addr
			Raw    json.RawMessage
			Array  [2]int
		}{Hidden: "x", Ratio: 0.5, Count: 3, Any: []int{1}, Keys: map[int]bool{1: true}, Addr: netip.IPv6Loopback(), Raw: []byte(`{"a":1}`)},
		&tree{&tree{}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { assertAsJSON(t, pointer) })
	}
}

func TestOptionsLeaveFieldsOut(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Type: "NodePort", Ports: []corev1.ServicePort{{Port: 80}}}}
	got, err := convert.Options{Skip: []string{"status", "type", "port"}, UnsetScalars: true}.Object(service)
	require.NoError(t, err)
	assert.Equal(t, object.Map{"metadata": object.Map{}, "spec": object.Map{"ports": []any{object.Map{"port": int64(80)}}}}, got)
}

func TestValueThatContainsItself(t *testing.T) {
	loop := &tree{}
	loop.Next = loop
	_, err := convert.Options{}.Object(loop)
	assert.ErrorIs(t, err, object.ErrTooDeep)
}
