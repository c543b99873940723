package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/compose-spec/compose-go/v2/utils"
	"github.com/sirupsen/logrus"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/examples/internal/remedy"
	"github.com/reconplan/reconplan/plan"
)

var formats = map[string]func(io.Writer, *plan.Plan) error{
	"text": func(w io.Writer, p *plan.Plan) error {
		text := p.String()
		if p.Len() > 0 || len(p.Held()) > 0 {
			text += "\n" + p.Summary() + "\n"
		}
		_, err := io.WriteString(w, text)
		return err
	},
	"json": func(w io.Writer, p *plan.Plan) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(p)
	},
	"mermaid": func(w io.Writer, p *plan.Plan) error {
		_, err := io.WriteString(w, p.Mermaid())
		return err
	},
}

// A console has the plan on standard output, and all else on standard error.
type console struct {
	format func(io.Writer, *plan.Plan) error
	stdout io.Writer
	stderr *log.Logger // which several operations may write to at once
}

func (c *console) say(line string) { c.stderr.Println(printable(line)) }

func (c *console) note(message string) { c.say("note: " + message) }

func (c *console) show(project *types.Project, input *compose.Input, p *plan.Plan) error {
	if err := c.format(c.stdout, p.WithRemedies(remedy.Flags{}.Of)); err != nil {
		return err
	}
	for _, note := range notes(project, input, p) {
		c.note(note)
	}
	return nil
}

// notes name the flags that would do what the plan leaves undone.
func notes(project *types.Project, input *compose.Input, p *plan.Plan) (list []string) {
	for _, w := range p.Warnings() {
		if w.Code == plan.WarnPostponed && w.Key.Kind == compose.KindVolume {
			list = append(list, fmt.Sprintf("%v is kept; --confirm-volume %s or --yes would recreate the volume", w.Key, w.Key.Name))
		}
	}
	for _, h := range p.Held() {
		note := fmt.Sprintf("%v cannot be rolled through this change; without --roll %s, all the service's containers change at once", h.Key, h.Key.Name)
		if h.Code == plan.HoldOverBudget && !slices.Contains(list, note) {
			list = append(list, note)
		}
	}
	list = append(list, sharerNotes(project, input, p)...)
	var orphans []string
	for in := range input.Snapshot.All() {
		_, enabled := project.Services[in.Key.Name]
		_, disabled := project.DisabledServices[in.Key.Name]
		if in.Key.Kind == compose.KindService && !enabled && !disabled && in.Controller != "" {
			orphans = append(orphans, in.Key.Name)
		}
	}
	if slices.Sort(orphans); len(orphans) > 0 && !utils.StringToBool(project.Environment["COMPOSE_IGNORE_ORPHANS"]) {
		list = append(list, "the project no longer has "+strings.Join(slices.Compact(orphans), ", ")+"; --remove-orphans would remove their containers")
	}
	return list
}

// sharerNotes name the services that are not selected, and share a namespace with one that is started or held for them.
func sharerNotes(project *types.Project, input *compose.Input, p *plan.Plan) (list []string) {
	effects := map[string]string{} // by the mode that names the owner
	for op := range p.Operations() {
		if op.Key.Kind == compose.KindService && (op.Action == plan.Start || op.Action == plan.Restart) {
			effects[types.ServicePrefix+op.Key.Name] = "is left in the old namespace of " + op.Key.Name
		}
	}
	for _, h := range p.Held() {
		if h.Key.Kind == compose.KindService && h.Code == plan.HoldBystander {
			effects[types.ServicePrefix+h.Key.Name] = "shares a namespace of " + h.Key.Name
		}
	}
	for in := range input.Snapshot.All() {
		sharer, left := project.DisabledServices[in.Key.Name]
		effect := cmp.Or(effects[sharer.NetworkMode], effects[sharer.Ipc], effects[sharer.Pid])
		if left && in.Key.Kind == compose.KindService && effect != "" {
			list = append(list, fmt.Sprintf("%v is not selected, and %s; run the command for %s too", in.Key, effect, in.Key.Name))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

type noteFormatter struct{}

func (noteFormatter) Format(entry *logrus.Entry) ([]byte, error) {
	return []byte("note: " + printable(entry.Message) + "\n"), nil
}

// printable escapes what a terminal would act on, as messages quote users' files.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
