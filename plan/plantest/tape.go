package plantest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A tape is all that sets one story apart: the turns at which it does not simply
// go onward. It is written as the value of [Case.Replay].
type tape []turn

// A turn is a move, and how many came before it.
type turn struct {
	at int
	move
}

const tapeStart = "story"

// String returns a text such as "story-3c-4s1.2".
func (t tape) String() string {
	var b strings.Builder
	b.WriteString(tapeStart)
	for _, turn := range t {
		fmt.Fprintf(&b, "-%d%c", turn.at, turn.kind)
		numbers := []string{strconv.Itoa(turn.which), strconv.Itoa(turn.moment), strconv.Itoa(turn.lagging)}
		for len(numbers) > 0 && numbers[len(numbers)-1] == "0" {
			numbers = numbers[:len(numbers)-1]
		}
		b.WriteString(strings.Join(numbers, "."))
	}
	return b.String()
}

var turnText = regexp.MustCompile(`^(\d{1,9})([a-z])(?:(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?)?$`)

func parseTape(text string) (t tape, _ error) {
	invalid := fmt.Errorf("%q is no value for Replay: copy the one that a failure prints", text)
	parts := strings.Split(strings.TrimSpace(text), "-")
	if parts[0] != tapeStart {
		return nil, invalid
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // none stand for 0
		return n
	}
	for _, part := range parts[1:] {
		found := turnText.FindStringSubmatch(part)
		if found == nil {
			return nil, invalid
		}
		t = append(t, turn{number(found[1]), move{moveKind(found[2][0]), number(found[3]), number(found[4]), number(found[5])}})
	}
	return t, nil
}
