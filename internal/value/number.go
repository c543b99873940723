package value

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unsafe"
)

func unsigned(u uint64) Value {
	if u > math.MaxInt64 {
		return textual(Decimal, strconv.FormatUint(u, 10))
	}
	return integer(int64(u))
}

// float returns the number that encoding/json writes for f: the shortest
// decimal that reads back as f at the given size.
func float(f float64, bits int) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Fail(fmt.Errorf("%v: %w", f, ErrUnsupported))
	}
	var buf [32]byte
	if bits == 32 && math.Abs(f) == 0x1p-12 {
		f = math.Copysign(0.00024414063, f) // a tie, which later releases of Go round the other way
	} else if bits == 32 {
		f, _ = strconv.ParseFloat(borrow(strconv.AppendFloat(buf[:0], f, 'e', -1, 32)), 64)
	}
	switch size := math.Abs(f); {
	case size <= 1<<53 && f == math.Trunc(f):
		return integer(int64(f))
	case size > 1<<53 && size < 1<<63:
		if i, err := strconv.ParseInt(borrow(strconv.AppendFloat(buf[:0], f, 'f', -1, 64)), 10, 64); err == nil {
			return integer(i)
		}
	}
	return Value{kind: Float, n: math.Float64bits(f)}
}

// number reads a json.Number.
func number(text string) Value {
	if text == "" {
		return integer(0)
	}
	if i, ok := smallInt(text); ok {
		return integer(i)
	}
	var buf [48]byte
	digits, exponent, ok := decompose(buf[:0], text)
	if !ok {
		return Fail(fmt.Errorf("a json.Number that is not a number: %w", ErrUnsupported))
	}
	if exponent >= 0 && len(digits)+exponent <= len("-9223372036854775808") {
		for range exponent {
			digits = append(digits, '0')
		}
		if i, err := strconv.ParseInt(borrow(digits), 10, 64); err == nil {
			return integer(i)
		}
	}
	return textual(Decimal, text)
}

// AppendDecimal appends the one spelling of a Float or Decimal: a sign if it is
// negative, digits that neither start nor end in 0, "e", and the exponent.
func (v Value) AppendDecimal(dst []byte) []byte {
	var (
		buf  [32]byte
		text string
	)
	if v.kind == Float {
		text = borrow(strconv.AppendFloat(buf[:0], math.Float64frombits(v.n), 'e', -1, 64))
	} else {
		text = v.text()
	}
	dst, exponent, _ := decompose(dst, text)
	return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10)
}

// AppendNumber appends a number as JSON.
func (v Value) AppendNumber(dst []byte) []byte {
	switch v.kind {
	case Int:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Decimal:
		return append(dst, v.text()...)
	}
	f, format := math.Float64frombits(v.n), byte('f')
	if size := math.Abs(f); size < 1e-6 || size >= 1e21 {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 64)
}

// decompose appends the signed significant digits of a JSON number to dst, and
// returns the power of ten that they are multiplied by.
func decompose(dst []byte, text string) (_ []byte, exponent int, ok bool) {
	text, negative := strings.CutPrefix(text, "-")
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		e, err := strconv.ParseInt(text[i+1:], 10, 30) // leaves room in a 32-bit int
		if err != nil {
			return dst, 0, false
		}
		text, exponent = text[:i], int(e)
	}
	whole, fraction, dotted := strings.Cut(text, ".")
	if !isDigits(whole) || len(whole) > 1 && whole[0] == '0' || dotted && !isDigits(fraction) {
		return dst, 0, false
	}
	exponent -= len(fraction)
	if whole == "0" {
		if whole, fraction = "", strings.TrimLeft(fraction, "0"); fraction == "" {
			return append(dst, '0'), 0, true
		}
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(append(dst, whole...), fraction...)
	trimmed := bytes.TrimRight(dst, "0")
	return trimmed, exponent + len(dst) - len(trimmed), true
}

// smallInt reads a JSON integer that cannot overflow.
func smallInt(text string) (i int64, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) > 18 || !isDigits(digits) || len(digits) > 1 && digits[0] == '0' {
		return 0, false
	}
	for _, c := range []byte(digits) {
		i = i*10 + int64(c-'0')
	}
	if negative {
		i = -i
	}
	return i, true
}

func isDigits(s string) bool {
	for _, c := range []byte(s) {
		if c < '0' || c > '9' {
			return false
		}
	}
	return s != ""
}

// borrow reads b as a string, for as long as b does not change.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
