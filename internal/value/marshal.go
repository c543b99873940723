package value

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"unsafe"
)

// marshal returns the view of what the t at p writes for itself.
func (t *goType) marshal(p unsafe.Pointer) Value {
	out, err := t.callMarshaler(p)
	var v Value
	if t.form == formText {
		v = Text(string(out))
	} else if err == nil {
		v, err = Parse(out)
	}
	if err != nil {
		return Fail(fmt.Errorf("%v: %w: %w", t.rtype, ErrMarshal, err))
	}
	return v
}

func (t *goType) callMarshaler(p unsafe.Pointer) (out []byte, err error) {
	defer Recover(&err)
	if t.form == formJSON {
		return interfaceOf[json.Marshaler](t.methods, p).MarshalJSON()
	}
	return interfaceOf[encoding.TextMarshaler](t.methods, p).MarshalText()
}

// Recover, when deferred, turns a panic in the caller's code into an error.
func Recover(err *error) {
	if r := recover(); r != nil { //nolint:revive // Recover is itself the deferred function.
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
