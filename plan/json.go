package plan

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
)

// Version 1 of the JSON plan. Fields may be added; none changes its meaning.
// docs/formats.md specifies it.
type (
	jsonPlan struct {
		Version    int             `json:"version"`
		Status     Status          `json:"status"`
		Operations []jsonOperation `json:"operations"`
		Outcomes   []jsonOutcome   `json:"outcomes"`
		Held       []jsonHold      `json:"held"`
		Warnings   []jsonWarning   `json:"warnings"`
	}
	jsonTarget struct {
		Key        desired.Key `json:"key,omitzero"`
		Ordinal    int         `json:"ordinal,omitzero"`
		InstanceID string      `json:"instance,omitzero"`
		Version    string      `json:"instanceVersion,omitzero"`
	}
	jsonOperation struct {
		ID     int    `json:"id"`
		Action Action `json:"action"`
		jsonTarget
		After      []int                  `json:"after"`
		Until      Condition              `json:"until,omitzero"`
		Peer       jsonTarget             `json:"peer,omitzero"`
		Temporary  bool                   `json:"temporary,omitzero"`
		Disrupts   bool                   `json:"disrupts,omitzero"`
		KeepPaths  []string               `json:"keepPaths,omitzero"`
		Unknown    []string               `json:"unknown,omitzero"`
		Tolerates  string                 `json:"tolerates,omitzero"`
		BestEffort bool                   `json:"bestEffort,omitzero"`
		Reason     jsonReason[ReasonCode] `json:"reason,omitzero"`
	}
	jsonReason[Code ReasonCode | WarningCode] struct {
		Code    Code         `json:"code"`
		Message string       `json:"message"`
		Cause   desired.Key  `json:"cause,omitzero"`
		Changes []jsonChange `json:"changes,omitzero"`
	}
	jsonChange struct {
		Path      string          `json:"path"`
		Pointer   string          `json:"pointer"`
		From      json.RawMessage `json:"from,omitempty"`
		To        json.RawMessage `json:"to,omitempty"`
		Impact    diff.Impact     `json:"impact"`
		Sensitive bool            `json:"sensitive,omitzero"`
		Unknown   bool            `json:"unknown,omitzero"`
	}
	jsonOutcome struct {
		Key     desired.Key `json:"key"`
		Outcome Outcome     `json:"outcome"`
		Held    bool        `json:"held,omitzero"`
	}
	jsonCause struct {
		jsonTarget
		Code HoldCode `json:"code"`
	}
	jsonHold struct {
		jsonCause
		Message    string         `json:"message"`
		Cause      jsonCause      `json:"cause,omitzero"`
		Root       jsonCause      `json:"root,omitzero"`
		Remedy     string         `json:"remedy,omitzero"`
		Approval   Approval       `json:"approval,omitzero"`
		Transient  bool           `json:"transient,omitzero"`
		Change     jsonHeldChange `json:"change,omitzero"`
		RootChange jsonHeldChange `json:"rootChange,omitzero"`
	}
	jsonHeldChange struct {
		jsonTarget
		Outcome Outcome                `json:"outcome"`
		Reason  jsonReason[ReasonCode] `json:"reason"`
	}
	jsonWarning struct {
		jsonTarget
		jsonReason[WarningCode]
	}
)

// MarshalJSON returns the plan in a form that is stable between releases. It
// has the field changes, but no whole values, records or digests.
func (p *Plan) MarshalJSON() ([]byte, error) {
	out := jsonPlan{1, p.status, []jsonOperation{}, []jsonOutcome{}, []jsonHold{}, []jsonWarning{}}
	for i := range int32(p.Len()) {
		op := p.outline(i, nil)
		op.KeepPaths, _ = keptPaths(&op, p.graph.Step(i).On) // a value that cannot be read fails in the walk
		for j, path := range op.KeepPaths {
			op.KeepPaths[j] = p.graph.Step(i).On.Group.Kind.Redact(diff.Change{Path: path}).Path
		}
		out.Operations = append(out.Operations, operationJSON(&op))
	}
	for _, e := range p.Outcomes() {
		out.Outcomes = append(out.Outcomes, jsonOutcome(e))
	}
	for _, h := range p.holds() {
		j := jsonHold{jsonCause: causeJSON(&h.Hold), Message: h.Message, Remedy: h.Remedy, Approval: h.Approval, Transient: h.Transient}
		if h.Cause != nil {
			j.Cause, j.Root = causeJSON(h.Cause), causeJSON(h.root)
		}
		if h.Change != nil {
			j.Change, j.RootChange = heldChangeJSON(h.Change), heldChangeJSON(h.Change.Root)
		}
		out.Held = append(out.Held, j)
	}
	for _, w := range p.warnings {
		out.Warnings = append(out.Warnings, jsonWarning{jsonTarget(w.Target), jsonReason[WarningCode]{Code: w.Code, Message: w.Message, Changes: changesJSON(w.Changes)}})
	}
	document, err := json.Marshal(out)
	return text.PrintableJSON(document), err
}

// UnmarshalJSON fails, with [errors.ErrUnsupported]: the JSON has no values, so a
// plan that was loaded from it could do nothing, and would pass for converged.
func (*Plan) UnmarshalJSON(document []byte) error {
	if string(document) == "null" {
		return nil // as package json expects
	}
	return fmt.Errorf("%w: a plan cannot be loaded from its JSON; build it again", errors.ErrUnsupported)
}

func operationJSON(op *Operation) jsonOperation {
	j := jsonOperation{
		ID: op.ID, Action: op.Action, jsonTarget: jsonTarget(op.Target), After: append([]int{}, op.After...),
		Until: op.Until, Peer: jsonTarget(op.Peer), Temporary: op.Temporary, Disrupts: op.Disrupts, BestEffort: op.BestEffort,
		Tolerates: map[error]string{ErrNotFound: "not-found", ErrExists: "exists"}[op.Tolerates],
		Reason:    reasonJSON(op.Reason),
	}
	for _, path := range op.KeepPaths {
		j.KeepPaths = append(j.KeepPaths, path.Pointer())
	}
	for _, path := range op.Unknown {
		j.Unknown = append(j.Unknown, path.String())
	}
	return j
}

func reasonJSON(r Reason) jsonReason[ReasonCode] {
	return jsonReason[ReasonCode]{r.Code, r.Message, r.Cause, changesJSON(r.Changes)}
}

func heldChangeJSON(c *Change) jsonHeldChange {
	if c == nil {
		return jsonHeldChange{}
	}
	return jsonHeldChange{jsonTarget(c.Target), c.Outcome, reasonJSON(c.Reason)}
}

func causeJSON(h *Hold) jsonCause { return jsonCause{jsonTarget(h.Target), h.Code} }

func changesJSON(changes diff.Changes) (out []jsonChange) {
	valid := func(document json.RawMessage) json.RawMessage { // a check may hand in anything
		if document == nil || json.Valid(document) {
			return document
		}
		return text.AppendJSON(nil, string(document))
	}
	for _, c := range changes {
		out = append(out, jsonChange{c.Path.String(), c.Path.Pointer(), valid(c.From), valid(c.To), c.Impact, c.Sensitive, c.Unknown})
	}
	return out
}
