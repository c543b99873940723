package shape

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Prototypes maps a Go struct type to a value of it whose non-zero fields are the server's defaults.
type Prototypes map[reflect.Type]reflect.Value

// FromSchema lays out the schema of a custom kind, whose values the server keeps as they are written.
func FromSchema(t typed.ParseableType) *Node { return FromGoType(t, nil, nil) }

// FromGoType lays out the schema of a kind that the server decodes into goType.
func FromGoType(t typed.ParseableType, goType reflect.Type, defaults Prototypes) *Node {
	b := builder{schema: t.Schema, defaults: defaults, built: map[nodeID]*Node{}}
	return b.node(t.TypeRef, goType)
}

type builder struct {
	schema   *schema.Schema
	defaults Prototypes
	// built ends the recursion of types that contain themselves.
	built map[nodeID]*Node
}

type nodeID struct {
	atom   schema.Atom
	goType reflect.Type
}

var marshaler = reflect.TypeFor[json.Marshaler]()

func (b *builder) node(ref schema.TypeRef, goType reflect.Type) *Node {
	atom, ok := b.schema.Resolve(ref)
	if !ok || atom == (schema.Atom{}) {
		return nil
	}
	if goType != nil && goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	id := nodeID{atom, goType}
	if n := b.built[id]; n != nil {
		return n
	}
	n := &Node{
		Quantity:         goType == reflect.TypeFor[resource.Quantity](),
		RoundsQuantities: goType == reflect.TypeFor[corev1.ResourceList](),
	}
	b.built[id] = n
	if goType != nil && writesOwnJSON(goType) {
		goType = nil
	}
	if list := atom.List; list != nil {
		n.Item = b.node(list.ElementType, elemOf(goType, reflect.Slice))
		n.MergesItems = list.ElementRelationship == schema.Associative
		n.Keys = slices.Sorted(slices.Values(list.Keys))
	}
	if m := atom.Map; m != nil {
		n.MergesFields = m.ElementRelationship != schema.Atomic
		n.Other = b.node(m.ElementType, elemOf(goType, reflect.Map))
		n.Fields = make(map[string]*Field, len(m.Fields))
		goFields := b.goFields(goType)
		for _, declared := range m.Fields {
			n.Fields[declared.Name] = b.field(declared, goFields[declared.Name])
		}
	}
	return n
}

func (b *builder) field(declared schema.StructField, goField goField) *Field {
	field := &Field{Node: b.node(declared.Type, goField.Type), KeyDefault: declared.Default}
	if goField.Type == nil {
		field.Default = declared.Default
		return field
	}
	field.Default = goField.Default
	field.DropsNull = true
	field.DropsZero = goField.Type.Kind() != reflect.Pointer && !writesOwnJSON(goField.Type)
	return field
}

type goField struct {
	Type    reflect.Type
	Default any
}

// goFields lists the fields of a struct by their JSON names, with those of inlined structs.
func (b *builder) goFields(goType reflect.Type) map[string]goField {
	if goType == nil || goType.Kind() != reflect.Struct {
		return nil
	}
	var defaults map[string]any
	if prototype, ok := b.defaults[goType]; ok {
		text, _ := json.Marshal(prototype.Interface()) // API types always marshal.
		_ = json.Unmarshal(text, &defaults)
	}
	fields := map[string]goField{}
	for f := range goType.Fields() {
		name := JSONName(f)
		if name != "" {
			field := goField{Type: f.Type}
			if defaults != nil && !b.defaults[goType].FieldByIndex(f.Index).IsZero() {
				field.Default = defaults[name]
			}
			fields[name] = field
			continue
		}
		for name, field := range b.goFields(f.Type) {
			if text, ok := defaults[name].(string); ok && text != "" {
				field.Default = text
			}
			fields[name] = field
		}
	}
	return fields
}

// JSONName returns the name of a field of an API type, or "" if the field is inlined.
func JSONName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

func writesOwnJSON(t reflect.Type) bool { return reflect.PointerTo(t).Implements(marshaler) }

func elemOf(t reflect.Type, kind reflect.Kind) reflect.Type {
	if t == nil || t.Kind() != kind {
		return nil
	}
	return t.Elem()
}
