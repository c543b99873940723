package plan

import "slices"

// Approvals returns the tokens that the plan's holds ask for, in their order.
func (p *Plan) Approvals() (tokens []Approval) {
	for _, h := range p.held {
		if h.Approval != "" {
			tokens = append(tokens, h.Approval)
		}
	}
	return tokens
}

// Approved returns the plan that would have been built with these tokens too, and
// leaves p as it is. To see what all approvals would unlock before giving them:
//
//	preview, err := p.Approved(p.Approvals()...)
//
// One approval can bring another hold to light.
func (p *Plan) Approved(tokens ...Approval) (*Plan, error) {
	if len(p.held) == 0 || len(tokens) == 0 {
		return p, nil
	}
	tokens = slices.Clip(tokens)
	for _, given := range p.decisions.Holds.Approvals() {
		tokens = append(tokens, Approval(given))
	}
	approved, err := build(p.decisions.World, tokens)
	if err != nil {
		return nil, err
	}
	return approved.WithRemedies(p.reword), nil
}
