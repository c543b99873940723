package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/reconplan/reconplan/plan"
)

func (c *command) printPlan(p *plan.Plan) error {
	if c.output == "json" {
		return c.printJSON(p)
	}
	text := p.Mermaid()
	if c.output == "text" {
		if text = p.String(); p.Status() != plan.Converged {
			text += "\n" + p.Summary() + "\n"
		}
		for _, h := range holdReports(p) {
			if h.Flag != "" {
				text += fmt.Sprintf("For %v, add %s\n", h.Key, h.Flag)
			}
		}
	}
	_, err := io.WriteString(c.stdout, text)
	return err
}

func (c *command) printJSON(document any) error {
	encoder := json.NewEncoder(c.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func (c *command) printReport(r report) error {
	if c.output == "json" {
		return c.printJSON(r)
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "OBJECT\tAPPLIED\tHEALTH\tMESSAGE")
	for _, obj := range r.Objects {
		applied := "no"
		if obj.Applied {
			applied = "yes"
		} else if !obj.Desired {
			applied = "leaving"
		}
		fmt.Fprintf(table, "%v\t%s\t%s\t%s\n", obj.Key, applied, obj.Health, printable(obj.Message))
	}
	for _, h := range r.Held {
		fmt.Fprintf(table, "held %v: %s\n", h.Key, printable(h.Message))
		if h.Flag != "" {
			fmt.Fprintf(table, "  to go ahead, add %s\n", h.Flag)
		} else if h.Remedy != "" {
			fmt.Fprintf(table, "  to go ahead, %s\n", printable(h.Remedy))
		}
	}
	return table.Flush()
}

// progress shows each write, and the start of each wait. Failures come with the result.
func (a *applier) progress(e plan.Event) {
	switch op := e.Operation; {
	case e.State == plan.StatePending:
		a.notice("waiting to " + strings.Replace(op.String(), "await", "see", 1))
	case e.State != plan.StateSucceeded || e.Err != nil || op.Action == plan.Await:
	case e.Done.Version == op.Version && op.Action == plan.Update:
		a.notice(fmt.Sprintf("%v had no effect, so the server drops or rewrites this: %s", op, op.Reason.Message))
	default:
		a.say(fmt.Sprintf("%v: %s", op, op.Reason.Message))
	}
}

// say writes progress, which must stay out of output that a program reads.
func (a *applier) say(line string) {
	out := a.stderr
	if a.output == "text" {
		out = a.stdout
	}
	fmt.Fprintln(out, printable(line))
}

func (a *applier) notice(line string) {
	if a.isNews(line) {
		a.say(line)
	}
}

func (a *applier) complainOnce(prefix string, err error) {
	if err != nil && a.isNews(err.Error()) {
		a.complain(prefix, err)
	}
}

func (a *applier) isNews(text string) bool {
	a.said[text] = true
	return !a.saidBefore[text]
}

// complain writes a line for each of the errors that err joins, if any.
func (c *command) complain(prefix string, err error) {
	if err == nil {
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintf(c.stderr, "%s: %s\n", prefix, printable(line))
	}
}

// printable keeps text from a cluster or a file from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
