package text_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/internal/text"
)

func TestEscaping(t *testing.T) {
	for _, tc := range []struct{ in, line, word, json string }{
		{"é😀", "é😀", "é😀", `"é😀"`},
		{"", "", `""`, `""`},
		{"a b", "a b", `"a b"`, `"a b"`},
		{"a/b", "a/b", `"a/b"`, `"a/b"`},
		{`"\`, `"\`, `"\"\\"`, `"\"\\"`},
		{"\"\n\t\r", `"\n\t\r`, `"\"\n\t\r"`, `"\"\n\t\u000d"`},
		{"\x1b[2J", `\x1b[2J`, `"\x1b[2J"`, `"\u001b[2J"`},
		{"\u202e\u2028", `\u202e\u2028`, `"\u202e\u2028"`, `"\u202e\u2028"`},
		{"\U000e0001", `\U000e0001`, `"\U000e0001"`, `"\udb40\udc01"`},
		{"\xff", `\xff`, `"\xff"`, "\"\uFFFD\""},
	} {
		assert.Equal(t, tc.line, text.Line(tc.in))
		assert.Equal(t, tc.word, text.Word(tc.in, "/"))
		assert.Equal(t, tc.json, string(text.AppendJSON(nil, tc.in)))
	}
	assert.Equal(t, `["é\u202e"]`, string(text.PrintableJSON([]byte("[\"é\u202e\"]"))))
}

func TestEnum(t *testing.T) {
	assert.Equal(t, "b", text.Enum(uint8(1), "a", "b"))
	assert.Equal(t, "invalid(2)", text.Enum(uint8(2), "a", "b"))
}
