package plan

import "github.com/reconplan/reconplan/internal/text"

// Enumerations are written as their stable text, in JSON and in logs.

// MarshalText returns [Action.String].
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what [Action.String] writes.
func (a *Action) UnmarshalText(b []byte) error { return text.ParseEnum(a, b) }

// MarshalText returns [Condition.String].
func (c Condition) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what [Condition.String] writes.
func (c *Condition) UnmarshalText(b []byte) error { return text.ParseEnum(c, b) }

// MarshalText returns [ReasonCode.String].
func (c ReasonCode) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what [ReasonCode.String] writes, and a code of a later release as 0.
func (c *ReasonCode) UnmarshalText(b []byte) error { return parseCode(c, b) }

// MarshalText returns [Outcome.String].
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads what [Outcome.String] writes.
func (o *Outcome) UnmarshalText(b []byte) error { return text.ParseEnum(o, b) }

// MarshalText returns [Status.String].
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what [Status.String] writes.
func (s *Status) UnmarshalText(b []byte) error { return text.ParseEnum(s, b) }

// MarshalText returns [State.String].
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what [State.String] writes.
func (s *State) UnmarshalText(b []byte) error { return text.ParseEnum(s, b) }

// MarshalText returns [HoldCode.String].
func (c HoldCode) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what [HoldCode.String] writes, and a code of a later release as 0.
func (c *HoldCode) UnmarshalText(b []byte) error { return parseCode(c, b) }

// MarshalText returns [WarningCode.String].
func (c WarningCode) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what [WarningCode.String] writes, and a code of a later release as 0.
func (c *WarningCode) UnmarshalText(b []byte) error { return parseCode(c, b) }

// parseCode never fails, so that one new code does not cost a whole document.
func parseCode[C text.Enumeration](code *C, name []byte) error {
	*code = 0
	_ = text.ParseEnum(code, name) // it stays 0
	return nil
}
