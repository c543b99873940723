// Package convert turns typed API objects into decoded JSON. It does the work of apimachinery's unstructured
// converter several times faster, which matters because a controller converts every object on every pass.
package convert

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Options say what to leave out. Null fields always are.
type Options struct {
	// Skip names fields of the object, and of its fields.
	Skip []string
	// UnsetScalars leaves out the zero values that omitempty cannot, as they are structs: an unset port, say.
	UnsetScalars bool
	// Arena, if set, lends the maps.
	Arena *Arena
}

// Object returns what encoding/json would write for a pointer to a struct, as the API server would decode it.
// The fieldsV1 of managedFields, which are bulky and seldom needed, stay json.RawMessage.
func (o Options) Object(pointer any) (object.Map, error) {
	v := reflect.ValueOf(pointer).Elem()
	value, err := o.value(v, layoutOf(v.Type()), 0)
	return object.Child(value), err
}

func (o *Options) value(v reflect.Value, l *layout, depth int) (any, error) {
	if depth > object.MaxDepth {
		return nil, object.ErrTooDeep
	}
	if l.needsJSON {
		return marshaled(v)
	}
	switch v.Kind() {
	case reflect.String:
		return v.String(), nil
	case reflect.Bool:
		return v.Bool(), nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return v.Int(), nil
	case reflect.Struct:
		return o.fields(v, l, depth)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return nil, nil
		}
		return o.container(v, l.elem(), depth)
	}
	return marshaled(v)
}

func (o *Options) container(v reflect.Value, elem *layout, depth int) (_ any, err error) {
	switch {
	case v.Kind() == reflect.Pointer:
		return o.value(v.Elem(), elem, depth+1)
	case v.Kind() == reflect.Map:
		return o.entries(v, elem, depth)
	case v.Type().Elem().Kind() == reflect.Uint8:
		return base64.StdEncoding.EncodeToString(v.Bytes()), nil
	}
	items := make([]any, v.Len())
	for i := range items {
		if items[i], err = o.value(v.Index(i), elem, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (o *Options) entries(v reflect.Value, elem *layout, depth int) (_ any, err error) {
	entries := o.Arena.newMap(v.Len())
	if texts, ok := reflect.TypeAssert[map[string]string](v); ok {
		for name, text := range texts {
			entries[name] = text
		}
		return entries, nil
	}
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entry := v.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		value.SetIterValue(entry)
		if entries[key.String()], err = o.value(value, elem, depth+1); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (o *Options) fields(v reflect.Value, l *layout, depth int) (any, error) {
	type entry struct {
		name  string
		value any
	}
	entries := make([]entry, 0, 16) // on the stack, so that the map is made once, at its size
	for i := range l.fields {
		f := &l.fields[i]
		child := v.Field(f.index[0])
		for _, index := range f.index[1:] {
			child = child.Field(index)
		}
		if f.omits(child) || depth < 2 && slices.Contains(o.Skip, f.name) {
			continue
		}
		layout := f.layout()
		if o.UnsetScalars && f.omitEmpty && layout.needsJSON && child.IsZero() {
			continue
		}
		value, err := o.value(child, layout, depth+1)
		if err != nil {
			return nil, err
		}
		if value != nil {
			entries = append(entries, entry{f.name, value})
		}
	}
	fields := o.Arena.newMap(len(entries))
	for _, e := range entries {
		fields[e.name] = e.value
	}
	return fields, nil
}

// marshaled takes the way through JSON text, but for the few types that are in nearly every object.
func marshaled(v reflect.Value) (decoded any, _ error) {
	value := v.Addr().Interface()
	switch value := value.(type) {
	case *metav1.Time:
		if value.IsZero() {
			return nil, nil
		}
		return value.UTC().Format(time.RFC3339), nil
	case *resource.Quantity:
		quantity := *value // String caches its result, and the object may be shared
		return quantity.String(), nil
	case *intstr.IntOrString:
		if value.Type == intstr.String {
			return value.StrVal, nil
		}
		return int64(value.IntVal), nil
	case *metav1.FieldsV1:
		if text := value.GetRawBytes(); len(text) > 0 && text[0] == '{' { // and so not CBOR
			return json.RawMessage(text), nil
		}
	}
	text, err := json.Marshal(value)
	if err == nil {
		err = utiljson.Unmarshal(text, &decoded)
	}
	return decoded, err
}
