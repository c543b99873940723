package value

import (
	"reflect"
	"unsafe"
)

// of reads the value in an interface, hops pointers and interfaces deep.
func of(v any, hops int) Value {
	switch x := v.(type) { // what decoders produce
	case nil:
		return Value{}
	case string:
		return Text(x)
	case map[string]any:
		return anyMap.mapValue(wordsOf(v).data)
	case []any:
		return listValue(anyItem, unsafe.Pointer(unsafe.SliceData(x)), len(x))
	case bool:
		return boolean(x)
	case int64:
		return integer(x)
	case float64:
		return float(x, 64)
	case Value: // a part of another value, in one that was put together
		return x
	}
	t, data := dynamicType(v), wordsOf(v).data
	switch {
	case !t.inWord:
		return t.read(data, hops)
	case t.form == reflect.Pointer:
		return t.follow(data, hops)
	case t.form == reflect.Map:
		return t.mapValue(data)
	}
	boxed := data // a struct of one pointer has no address of its own
	return t.read(unsafe.Pointer(&boxed), hops)
}

// sliceHeader is the layout of a slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// read returns the view of the t at p.
func (t *goType) read(p unsafe.Pointer, hops int) Value {
	switch t.form {
	case reflect.String:
		return Text(*(*string)(p))
	case reflect.Bool:
		return boolean(*(*bool)(p))
	case reflect.Int:
		return integer(int64(*(*int)(p)))
	case reflect.Int8:
		return integer(int64(*(*int8)(p)))
	case reflect.Int16:
		return integer(int64(*(*int16)(p)))
	case reflect.Int32:
		return integer(int64(*(*int32)(p)))
	case reflect.Int64:
		return integer(*(*int64)(p))
	case reflect.Uint, reflect.Uintptr:
		return unsigned(uint64(*(*uint)(p)))
	case reflect.Uint8:
		return integer(int64(*(*uint8)(p)))
	case reflect.Uint16:
		return integer(int64(*(*uint16)(p)))
	case reflect.Uint32:
		return integer(int64(*(*uint32)(p)))
	case reflect.Uint64:
		return unsigned(*(*uint64)(p))
	case reflect.Float32:
		return float(float64(*(*float32)(p)), 32)
	case reflect.Float64:
		return float(*(*float64)(p), 64)
	case reflect.Struct:
		return Value{kind: Struct, typ: t, ptr: p}
	case reflect.Pointer:
		return t.follow(*(*unsafe.Pointer)(p), hops)
	case reflect.Map:
		return t.mapValue(*(*unsafe.Pointer)(p))
	case reflect.Slice:
		s := (*sliceHeader)(p)
		return listValue(t.elem, s.data, s.len)
	case reflect.Array:
		return listValue(t.elem, p, t.length)
	case formAny:
		return of(*(*any)(p), hops)
	case reflect.Interface:
		return of(t.at(p).Interface(), hops)
	case formBytes:
		if s := (*sliceHeader)(p); s.data != nil {
			return Value{kind: Bytes, ptr: s.data, n: uint64(s.len)}
		}
		return Value{}
	case formNumber:
		return number(*(*string)(p))
	case formJSON, formText:
		return t.marshal(p, nil)
	case formTextInterface:
		return marshalHeld(t.at(p).Interface())
	}
	return t.invalid
}

func (t *goType) follow(pointer unsafe.Pointer, hops int) Value {
	switch {
	case pointer == nil:
		return Value{}
	case hops > MaxDepth: // var v any; v = &v
		return Fail(ErrCycle)
	}
	return t.elem.read(pointer, hops+1)
}

func (t *goType) mapValue(m unsafe.Pointer) Value {
	if m == nil {
		return Value{}
	}
	return Value{kind: Map, typ: t, ptr: m}
}

func listValue(item *goType, first unsafe.Pointer, n int) Value {
	if first == nil {
		return Value{}
	}
	return Value{kind: List, typ: item, ptr: first, n: uint64(n)}
}
