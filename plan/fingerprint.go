package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/reconplan/reconplan/hash"
)

// Fingerprint stands for all that running the plan would do: its operations,
// their order and preconditions, and the values and records that they write.
// Compare it with that of a plan that was reviewed, from the same release. A
// value that cannot be read without its kind's rules counts by its digest alone.
func (p *Plan) Fingerprint() string {
	sum := sha256.New()
	for op := range p.Operations() {
		var written hash.Digest
		if op.Action == Create || op.Action == Update || op.Action == Restart || op.Action == Run {
			// With no rules: what is ignored is written all the same.
			written, _ = hash.Hasher{Key: p.graph.Step(int32(op.ID - 1)).On.Group.Kind.Whole.Key}.Sum(op.Value)
		}
		j := operationJSON(&op)
		j.Reason.Message = ""
		document, _ := json.Marshal(j) // it holds only what can be written
		fmt.Fprintf(sum, "%s %q %q %q %q %#v\n", document, op.Record, op.Digest, written, op.Claims, op.Links)
	}
	for _, h := range p.held {
		fmt.Fprintf(sum, "held %v %v\n", h.Target, h.Code)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
