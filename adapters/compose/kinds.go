package compose

import (
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
)

// kinds returns how the engine's things behave. Labels are written once, and a
// removal has ended when its call returns.
func kinds() []plan.Kind {
	return []plan.Kind{
		{
			Name: KindService, Startable: true, Replace: plan.Swap, SyncDelete: true, Record: plan.WriteOnce,
			Digest: serviceDigest, ChecksOnly: true, Checks: serviceChecks(),
		},
		{Name: KindContainer, Startable: true, SyncDelete: true, Record: plan.NoRecord},
		{Name: KindProvider, SyncDelete: true, Record: plan.NoRecord, Digest: noDigest},
		{
			Name: KindNetwork, SyncDelete: true, Record: plan.WriteOnce, Dispose: ifRenamed(plan.TryDelete),
			Digest: facilityDigest, ChecksOnly: true,
			Checks: []plan.Check{definitionCheck[types.NetworkConfig]("its definition has changed")},
		},
		{
			Name: KindVolume, HoldsData: true, SyncDelete: true, Record: plan.WriteOnce, Dispose: ifRenamed(plan.Abandon),
			Digest: facilityDigest, ChecksOnly: true,
			Checks: []plan.Check{definitionCheck[types.VolumeConfig]("its definition has changed, and recreating the volume loses its data")},
		},
	}
}

func noDigest(plan.Subject) (hash.Digest, error) { return "", nil }

// dataOf returns the Data that Translate gave a resource or an instance.
func dataOf[T any](data any) (*T, error) {
	if typed, ok := data.(*T); ok {
		return typed, nil
	}
	return nil, fmt.Errorf("%w: the resource has a kind of package compose, but does not come from Translate", plan.ErrWrongType)
}

func serviceDigest(subject plan.Subject) (hash.Digest, error) {
	s, err := dataOf[service](subject.Resource.Data)
	if err != nil {
		return "", err
	}
	if len(references(&s.config)) == 0 {
		return hash.Digest(s.fingerprint), nil
	}
	sum, err := fingerprint(resolved(s.config, subject.Links), s.hooks)
	return hash.Digest(sum), err
}

func facilityDigest(subject plan.Subject) (hash.Digest, error) {
	f, err := dataOf[facility](subject.Resource.Data)
	if err != nil {
		return "", err
	}
	return hash.Digest(f.fingerprint), nil
}

func definitionCheck[T any](message string) plan.Check {
	return plan.NewCheck("definition", func(p plan.Pair[T, struct{}]) (plan.Finding, error) {
		switch f, err := dataOf[facility](p.Resource.Data); {
		case err != nil || f.found == nil:
			return plan.Finding{}, err
		case f.renamed():
			return plan.Finding{Impact: diff.Replace, Message: fmt.Sprintf("name: %q → %q", f.found.name, f.name)}, nil
		case f.diverged():
			return plan.Finding{Impact: diff.Replace, Message: message}, nil
		}
		return plan.Finding{}, nil
	})
}

// ifRenamed disposes of a network or a volume whose successor has another
// name, and so need not wait for it to go.
func ifRenamed(disposal plan.Disposal) func(plan.Subject) plan.Disposal {
	return func(subject plan.Subject) plan.Disposal {
		if f, ok := subject.Resource.Data.(*facility); ok && f.found != nil && f.renamed() {
			return disposal
		}
		return plan.MustDelete
	}
}
