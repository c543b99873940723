package value

import "reflect"

// Clone returns a deep copy of v. What unexported fields point to is shared.
func Clone[T any](v T) T {
	cloner{}.detach(reflect.ValueOf(&v).Elem())
	return v
}

// A cloner remembers what it has copied, so that a cycle ends.
type cloner map[reference]reflect.Value

type reference struct {
	of      reflect.Type
	address uintptr
	length  int
}

// detach replaces all that a settable value refers to with copies.
func (c cloner) detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for field, inner := range v.Fields() {
			if inner.CanSet() || field.Anonymous && inner.Kind() == reflect.Struct {
				c.detach(inner)
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(c.copyOf(v.Elem()))
		}
	case reflect.Pointer, reflect.Map, reflect.Slice:
		if !v.IsNil() {
			v.Set(c.follow(v))
		}
	}
}

func (c cloner) copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	c.detach(own)
	return own
}

// follow returns a copy of a pointer, a map or a slice that is not nil.
func (c cloner) follow(v reflect.Value) reflect.Value {
	ref := reference{of: v.Type(), address: v.Pointer()}
	if v.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	if own, ok := c[ref]; ok {
		return own
	}
	switch v.Kind() {
	case reflect.Pointer:
		c[ref] = reflect.New(v.Type().Elem())
		c[ref].Elem().Set(v.Elem())
		c.detach(c[ref].Elem())
	case reflect.Map:
		c[ref] = reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, item := range v.Seq2() {
			c[ref].SetMapIndex(key, c.copyOf(item))
		}
	default:
		own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		c[ref] = own
		for i := range reflect.Copy(own, v) {
			c.detach(own.Index(i))
		}
	}
	return c[ref]
}
