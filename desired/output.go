package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/internal/value"
)

// An Output names something of type T that only the runtime knows of an
// instance: its address, say, or a generated name. Declare each one once:
//
//	var address = desired.Output[string]{Name: "address"}
type Output[T any] struct {
	Name string

	// Stable says that it stays the same for as long as its instance lives.
	// Any other output may move whenever that is written to or started.
	Stable bool

	// Sensitive keeps the field that it fills out of every change and message.
	Sensitive bool
}

// ID is the id of an instance, as an output. It needs no reporting of its own.
var ID = Output[string]{Name: catalog.OutputID, Stable: true}

// Is returns the Outputs in which o has the value v.
func (o Output[T]) Is(v T) *Outputs {
	return &Outputs{sealed.New(catalog.Outputs{o.Name: v})}
}

// Outputs are the outputs of one instance. They are immutable, and nil is none.
type Outputs struct{ byName }

type byName = sealed.Box[catalog.Outputs]

// And returns the outputs of both. Where both have one, that of more counts.
func (o *Outputs) And(more *Outputs) *Outputs {
	if o == nil || more == nil {
		return cmp.Or(o, more)
	}
	all := catalog.Outputs{}
	maps.Copy(all, *sealed.Open(o))
	maps.Copy(all, *sealed.Open(more))
	return &Outputs{sealed.New(all)}
}

// Format prints the names and never the values, as some may be sensitive.
func (o *Outputs) Format(f fmt.State, _ rune) {
	var names []string
	if o != nil {
		names = slices.Sorted(maps.Keys(*sealed.Open(o)))
	}
	fmt.Fprintf(f, "%q", names)
}

// An Input is an output that a resource takes. [Take] makes one.
type Input struct{ take }

type take = sealed.Box[catalog.Take]

// Take returns a need of the resource from, by which a value of type V or *V
// takes one of its outputs:
//
//	desired.Take(vm, address, "target", func(r *Record, a string) { r.Target = a })
//
// The value in the spec is then a template. fill gets a deep copy of it, must be
// pure, and may write only at path. That has JSON names, as a pattern of package
// diff does, and no wildcard but [*]. A plan prices that path while the output is not known.
func Take[V, T any](from Key, output Output[T], path string, fill func(*V, T)) Need {
	t := catalog.Take{Output: output.Name, Stable: output.Stable, Sensitive: output.Sensitive, Pattern: path, Type: reflect.TypeFor[V]()}
	var sample T
	if v := reflect.ValueOf(&sample).Elem(); v.Kind() == reflect.String {
		v.SetString("sample")
	}
	if t.Sample = sample; fill != nil {
		t.Fill = func(template, found any) (any, error) {
			out, ok := found.(T)
			if !ok {
				return nil, fmt.Errorf("it is a %T, not a %v", found, reflect.TypeFor[T]())
			}
			if v, ok := template.(V); ok {
				v = value.Clone(v)
				err := call(fill, &v, out, output.Sensitive)
				return v, err
			}
			v, _ := value.Clone(template).(*V) // New has checked the type
			return v, call(fill, v, out, output.Sensitive)
		}
	}
	return Need{On: from, Input: &Input{sealed.New(t)}}
}

func call[V, T any](fill func(*V, T), v *V, output T, sensitive bool) (err error) {
	defer func() {
		if err != nil && sensitive {
			err = errors.New("panic") // its value may quote the output
		}
	}()
	defer value.Recover(&err)
	fill(v, output)
	return nil
}
