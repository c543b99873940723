package standing

// A Rule is one reason to have a key in a part. A new rule of the planner that
// looks from one key to another needs one here. Tests take out each in turn, and
// require that some plan then differs from the cold one.
type Rule uint8

// The rules.
const (
	_ Rule = iota

	// Before the stages run.
	Edited               // its resource or its instances
	TrackersOfEdited     // they have its content or its outputs, directly or not
	DependentsOfReshaped // it has other instances, or another mode or size
	ReferrersOfNewOrGone // it has joined or left the spec, or a resource's former keys
	IssuedTo             // a write to it is unseen, or was
	NamedByOptions       // now, or in the last plan
	OnACycle             // that a new need closes

	// What the keys in a part point at.
	Targets        // of needs and links
	SourcesOfStubs // what a stub's content and outputs rest on
	Twins          // a resource and its former keys
	SameID
	SameClaim
	AnyWanted // so that the spec does not pass for empty

	// After the stages have run.
	NotAtRest             // it has a step, a hold, a warning or a terminating instance
	DependentsOfDisturbed // an instance of it is made, goes or is held
	UsersOfPruned         // it is to go, and is not in the spec
	TrackersOfBusy        // it has a step or a hold
	Astray                // a link of it has an id that is not under the key that it names
	DependsOnAllTrackers  // its record has a mark for them, or it is an empty set with content
	Paths                 // it lies between two keys that are not at rest, which also gives their order
	Lineages              // a token rests on it

	// Rules is one more than the last rule.
	Rules
)

// Without takes a rule out, for tests.
func (s *Store) Without(rule Rule) { s.without = rule }

// Size counts all that the store keeps, for tests.
func (s *Store) Size() int {
	return len(s.entries) + len(s.crowds) + len(s.edited) + len(s.open) +
		len(s.byID.first) + len(s.byID.others) + len(s.claims.first) + len(s.claims.others)
}
