package value

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// marshal returns the view of what the t at p writes for itself. If texts is not
// nil, a string in the view lies there, which spares an allocation.
func (t *goType) marshal(p unsafe.Pointer, texts *[]byte) Value {
	out, err := t.callMarshaler(p)
	var v Value
	switch {
	case err != nil:
	case t.form == formText:
		v = keep(out, texts)
	case isPlainString(borrow(out)):
		v = keep(out[1:len(out)-1], texts)
	default:
		v, err = Parse(out)
	}
	if err != nil {
		return Fail(fmt.Errorf("%v: %w: %w", t.rtype, ErrMarshal, err))
	}
	return v
}

// keep copies text, as a marshaler may reuse its memory.
func keep(text []byte, texts *[]byte) Value {
	if texts == nil {
		return Text(string(text))
	}
	*texts = append(*texts, text...)
	return Text(borrow((*texts)[len(*texts)-len(text):]))
}

func (t *goType) callMarshaler(p unsafe.Pointer) (out []byte, err error) {
	defer Recover(&err)
	if t.form == formJSON {
		return interfaceOf[json.Marshaler](t.methods, p).MarshalJSON()
	}
	return interfaceOf[encoding.TextMarshaler](t.methods, p).MarshalText()
}

// isTransparent reports whether == works on a type, and overlooks nothing, as it
// does the sign of a float's zero.
func isTransparent(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Struct:
		for f := range t.Fields() {
			if !isTransparent(f.Type) {
				return false
			}
		}
		return true
	case reflect.Array:
		return isTransparent(t.Elem())
	default:
		return kind <= reflect.Uintptr || kind == reflect.String || kind == reflect.Pointer
	}
}

// twins reports whether the marshalers at p and q must write the same.
func (t *goType) twins(p, q unsafe.Pointer) bool {
	return t.transparent && p != nil && q != nil && interfaceOf[any](t.typeWord, p) == interfaceOf[any](t.typeWord, q)
}

// marshalHeld returns the text of the value in an interface that has MarshalText.
func marshalHeld(held any) Value {
	v := reflect.ValueOf(held)
	if held == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return Value{}
	}
	text, err := marshalText(v)
	if err != nil {
		return Fail(fmt.Errorf("%T: %w: %w", held, ErrMarshal, err))
	}
	return Text(text)
}

func marshalText(v reflect.Value) (_ string, err error) {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return "", nil
	}
	defer Recover(&err)
	text, err := v.Interface().(encoding.TextMarshaler).MarshalText()
	return string(text), err
}

// Recover turns a panic in the caller's code into an error. Defer it.
func Recover(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v", r)
	}
}

// Parse returns the view of a JSON document. It keeps no reference to data, which
// a marshaler may reuse.
func Parse(data []byte) (Value, error) {
	text := borrow(data)
	if text == "null" {
		return Value{}, nil
	}
	if isPlainString(text) {
		return Text(string(data[1 : len(data)-1])), nil
	}
	if i, ok := smallInt(text); ok {
		return integer(i), nil
	}
	if !json.Valid(data) {
		return Value{}, errors.New("it wrote invalid JSON")
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&decoded)
	return Of(decoded), err
}

// isPlainString reports whether s is a JSON string that needs no decoding.
func isPlainString(s string) bool {
	if len(s) < 2 || s[0] != '"' || s[len(s)-1] != '"' {
		return false
	}
	for i := 1; i < len(s)-1; i++ {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
