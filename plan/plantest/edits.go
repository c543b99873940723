package plantest

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// maxEditDepth keeps edits out of cycles.
const maxEditDepth = 32

// edits yields copies of v that each differ in one text, number or flag that is
// set. It starts with the last field, as the first ones tend to name the object.
func edits(v reflect.Value, depth int) iter.Seq[reflect.Value] {
	return func(yield func(reflect.Value) bool) {
		if !v.IsValid() || v.IsZero() || depth > maxEditDepth {
			return
		}
		if edited := editedScalar(v); edited.IsValid() {
			yield(edited)
			return
		}
		for part, with := range partsOf(v) {
			for edited := range edits(part, depth+1) {
				if !yield(with(edited)) {
					return
				}
			}
		}
	}
}

func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

func editedScalar(v reflect.Value) reflect.Value {
	c := copyOf(v)
	switch {
	case v.Kind() == reflect.String:
		c.SetString(v.String() + "-edited")
	case v.Kind() == reflect.Bool:
		c.SetBool(false)
	case v.CanInt():
		c.SetInt(v.Int() + 1)
	case v.CanUint():
		c.SetUint(v.Uint() + 1)
	case v.CanFloat():
		c.SetFloat(v.Float() + 1)
	default:
		return reflect.Value{}
	}
	return c
}

// partsOf yields the parts of v, each with a function that returns a copy of v with another in its place.
func partsOf(v reflect.Value) iter.Seq2[reflect.Value, func(reflect.Value) reflect.Value] {
	return func(yield func(reflect.Value, func(reflect.Value) reflect.Value) bool) {
		more := true
		offer := func(part reflect.Value, put func(c, edited reflect.Value)) {
			more = more && yield(part, func(edited reflect.Value) reflect.Value {
				c := copyOf(v)
				put(c, edited)
				return c
			})
		}
		switch v.Kind() {
		case reflect.Interface:
			offer(v.Elem(), reflect.Value.Set)
		case reflect.Pointer:
			offer(v.Elem(), func(c, edited reflect.Value) { c.Set(edited.Addr()) })
		case reflect.Struct:
			for i := v.NumField() - 1; i >= 0; i-- {
				if v.Type().Field(i).IsExported() {
					offer(v.Field(i), func(c, edited reflect.Value) { c.Field(i).Set(edited) })
				}
			}
		case reflect.Slice, reflect.Array:
			for i := v.Len() - 1; i >= 0; i-- {
				offer(v.Index(i), func(c, edited reflect.Value) {
					if v.Kind() == reflect.Slice {
						c.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
					}
					c.Index(i).Set(edited)
				})
			}
		case reflect.Map:
			keys := v.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(b), fmt.Sprint(a)) })
			for _, key := range keys {
				offer(v.MapIndex(key), func(c, edited reflect.Value) {
					c.Set(reflect.MakeMap(v.Type()))
					for _, other := range keys {
						c.SetMapIndex(other, v.MapIndex(other))
					}
					c.SetMapIndex(key, edited)
				})
			}
		}
	}
}
