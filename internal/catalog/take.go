package catalog

import "reflect"

// A Replica is a resource and one of its members, by their places. Member is -1
// if all replicas are alike.
type Replica struct{ Resource, Member int32 }

// A Take is a need by which a value takes an output.
type Take struct {
	Need
	Output            string
	Stable, Sensitive bool

	Pattern string       // of the field that it fills
	Type    reflect.Type // of the value that it fills

	// Sample is an output of the right type, to try Fill with before the real one is known.
	Sample any

	// Fill returns a copy of a value that has taken the output. It does not panic.
	Fill func(template, output any) (any, error)
}

// Outputs are those of one instance, by name.
type Outputs map[string]any

// OutputID is the name of the output that is an instance's id, unless that reports one so named.
const OutputID = "id"
