package manifest

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	byteOrderMark = []byte("\ufeff")
	newline       = []byte("\n")
)

// toText returns the contents of a file as UTF-8, with every line ended by a line feed.
func toText(file string, data []byte) ([]byte, error) {
	if order := utf16Order(data); order != nil {
		var ok bool
		if data, ok = fromUTF16(data, order); !ok {
			return nil, Source{File: file}.fault(ErrEncoding, "it starts as UTF-16, but is cut short or mixed with another encoding")
		}
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), newline)
	data = bytes.ReplaceAll(data, []byte("\r"), newline)
	text := make([]byte, 0, len(data))
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, Source{File: file, Line: number}.fault(ErrEncoding, "save the file as UTF-8")
		}
		// Files that were joined with cat have a mark wherever one of them began.
		text = append(text, bytes.TrimLeft(line, string(byteOrderMark))...)
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its mark or else, as YAML does, by a first character that is ASCII.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 refuses what a lenient decoder would turn into replacement characters.
func fromUTF16(data []byte, order binary.ByteOrder) (text []byte, ok bool) {
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if data = data[2:]; len(data) < 2 {
				return nil, false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return nil, false
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, len(data) == 0
}
