package plantest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A deed is one thing that happened in a story. Few stories are ever told, so its words wait until they are needed.
type deed struct {
	pass    int
	words   func() string // a sentence, or only the object of a verb
	verb    string        // of an operation that went well
	routine bool          // it is worth telling only if an operation follows
}

// length counts the operations and the other deeds that are always told.
func (s *story) length() (n int) {
	for i := range s.deeds {
		if !s.deeds[i].routine {
			n++
		}
	}
	return n
}

func (s *story) say(words func() string) {
	s.deeds = append(s.deeds, deed{pass: len(s.passes), words: words})
}

// sentences tells the story. The operations that one pass does in a row share a sentence.
func (s *story) sentences() (told []string) {
	for rest := s.deeds; len(rest) > 0; {
		d, n := rest[0], 1
		switch {
		case d.verb != "":
			for n < len(rest) && rest[n].verb != "" && rest[n].pass == d.pass {
				n++
			}
			told = append(told, "The controller "+tellOperations(rest[:n])+".")
		case !d.routine || len(rest) > 1 && rest[1].verb != "":
			told = append(told, d.words())
		}
		rest = rest[n:]
	}
	for i := range told {
		told[i] = printable(told[i])
	}
	return told
}

func tellOperations(deeds []deed) string {
	var clauses []string
	for len(deeds) > 0 {
		verb, objects := deeds[0].verb, []string(nil)
		for ; len(deeds) > 0 && deeds[0].verb == verb; deeds = deeds[1:] {
			objects = append(objects, deeds[0].words())
		}
		clauses = append(clauses, verb+" "+list(objects))
	}
	return strings.Join(clauses, ", then ")
}

// verbs has the forms for "tries to" and for "the controller".
var verbs = [...][2]string{
	plan.Create: {"create", "creates"}, plan.Update: {"update", "updates"}, plan.Restart: {"restart", "restarts"},
	plan.Delete: {"delete", "deletes"}, plan.Start: {"start", "starts"}, plan.Stop: {"stop", "stops"},
	plan.Rename: {"rename", "renames"}, plan.Attach: {"attach", "attaches"}, plan.Detach: {"detach", "detaches"},
	plan.HandOver: {"hand over from", "hands over from"}, plan.Run: {"run", "runs"}, plan.Stamp: {"stamp", "stamps"},
	plan.Forget: {"forget", "forgets"}, plan.Await: {"see", "sees"}, plan.Join: {"join", "joins"},
}

// tellOperation notes an operation, and what went wrong with it if anything did.
func (s *story) tellOperation(op *plan.Operation, but string) {
	name, temporary := nameOf(op), op.Temporary
	object := func() string {
		op := plan.Operation{Action: name.action, Until: name.until, Target: name.target.target(), Peer: name.peer.target(), Write: plan.Write{Temporary: temporary}}
		return strings.TrimPrefix(op.String(), op.Action.String()+" ")
	}
	if verb := verbs[op.Action]; but == "" {
		s.deeds = append(s.deeds, deed{pass: len(s.passes), words: object, verb: verb[1]})
	} else {
		s.say(func() string { return "The controller tries to " + verb[0] + " " + object() + ", but " + but + "." })
	}
}

func (s *story) tellInput(edition int) {
	e, when := s.agenda[edition], s.when()
	if edition-1 > s.sawEdition {
		when = "before the controller has seen that, "
	}
	s.say(func() string {
		return capital(when + map[inputEvent]string{
			changed:      either(edition == 0, "the input is ", "the input changes to ") + s.inputs[e.input],
			changedBack:  "the input changes back to " + s.inputs[e.input],
			ownerDeleted: "someone asks for the owner to be deleted",
			ownerRemade:  "the owner goes, and is made again under the same name",
		}[e.event] + ".")
	})
}

func (s *story) tellOtherWriter(does string) {
	sentence := capital(s.when() + "someone else " + does + ".")
	s.say(func() string { return sentence })
}

// when returns the opening of a sentence about what the controller's plan cannot know.
func (s *story) when() string { return either(s.isWalking(), "in the middle of a pass, ", "") }

func capital(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }

func (s *story) tellOldView(edition int, view *sight) {
	agenda, now, world := s.agenda, s.now, s.world
	s.say(func() string {
		var parts []string
		if edition != now {
			input := "the old input " + s.inputs[agenda[edition].input]
			if agenda.generation(edition).ID != agenda.generation(now).ID {
				input = "the former owner, with the input " + s.inputs[agenda[edition].input]
			}
			parts = append(parts, input+either(agenda[edition].event == ownerDeleted, ", as it was being deleted", ""))
		}
		if view != world {
			parts = append(parts, "an old world, in which "+contrast(view, world, true))
		}
		return "The controller's cache is behind, and shows " + strings.Join(parts, ", and ") + "."
	})
}

func (s *story) tellTime(before, after *sight, hurried bool) {
	s.deeds = append(s.deeds, deed{pass: len(s.passes), routine: !hurried, words: func() string {
		return either(hurried, "Before the controller looks again, ", "Time passes: ") + contrast(after, before, false) + "."
	}})
}

// contrast says how a world differs from another, which is later or earlier.
func contrast(v, other *sight, isOlder bool) string {
	var clauses []string
	clause := func(in *observe.Instance, older, newer string) {
		clauses = append(clauses, slotOf(in).String()+" "+either(isOlder, older, newer))
	}
	for _, e := range v.inOrder() {
		i := slices.Index(other.lives, e.life)
		switch {
		case i < 0 && !present(e.Instance):
			clause(e.Instance, "is still being deleted", "is being deleted")
		case i < 0:
			clause(e.Instance, "has an instance that is gone by now", "appears")
		case sameInstances([]observe.Instance{*e.Instance}, other.instances[i:i+1]):
		case e.Phase != other.instances[i].Phase:
			clause(e.Instance, "is still "+e.Phase.String(), "is "+e.Phase.String())
		case e.Version == other.instances[i].Version && e.Ready() != other.instances[i].Ready():
			clause(e.Instance, either(e.Ready(), "is still ready", "is not ready yet"), either(e.Ready(), "becomes ready", "is no longer ready"))
		default:
			clause(e.Instance, "lacks its last change", "changes")
		}
	}
	for _, e := range other.inOrder() {
		if !slices.ContainsFunc(v.lives, func(l *life) bool { return l.slot == e.slot }) {
			clause(e.Instance, "is missing", "is gone")
		}
	}
	if clauses == nil {
		return "the same instances exist"
	}
	return list(clauses)
}

// cutLoop leaves out the passes after one, as they only go round in circles.
func (s *story) cutLoop(lastPass int) {
	s.deeds = slices.DeleteFunc(s.deeds, func(d deed) bool { return d.pass > lastPass })
	s.say(func() string { return "So it goes on." })
}

const (
	maxListed      = 6
	maxInputLength = 100
)

// quoteInput returns an input in words, or only its place if those are too many.
func quoteInput(i int, text string) string {
	if text == "" || len(text) > maxInputLength {
		return fmt.Sprintf("Inputs[%d]", i)
	}
	return text
}

func list(items []string) string {
	if n := len(items) - maxListed; n > 1 {
		items = append(items[:maxListed:maxListed], fmt.Sprint(n, " more"))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return items[0]
}

func plural(n int, noun string) string { return strconv.Itoa(n) + " " + noun + either(n == 1, "", "s") }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// printable keeps a sentence on one line, whatever the caller's text in it.
func printable(sentence string) string {
	var b strings.Builder
	for _, r := range sentence {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
