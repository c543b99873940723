package compose

import (
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
)

// A facility is a network or a volume that the project declares.
type facility struct {
	key         desired.Key
	name        string // the engine's
	fingerprint string
	external    bool
	value       any

	found  *object // what stands for it now, maybe under an earlier name
	atRisk bool    // the plan may delete found
}

// diverged reports whether what was found was made from another definition.
// Without a fingerprint, nothing shows that.
func (f *facility) diverged() bool {
	stored := f.found.labels[naming.LabelFingerprint]
	return stored != "" && stored != f.fingerprint
}

func (f *facility) renamed() bool { return f.found.name != f.name && f.found.id != f.name }

// facilities are the project's networks, or its volumes.
type facilities struct {
	byKey   map[string]*facility // keys that give one name share a facility
	byName  map[string]*facility
	byFound map[string]*facility // by the name and the id of what was found
}

// keyOf returns the key that stands for one in the Compose file. If that is
// undeclared, package desired reports it.
func (fs facilities) keyOf(kind, key string) desired.Key {
	if f := fs.byKey[key]; f != nil {
		return f.key
	}
	return desired.Key{Kind: kind, Name: key}
}

func (t *translation) addNetworks() {
	var declared []*facility
	for key, n := range sorted(t.project.Networks) {
		f := &facility{key: desired.Key{Kind: KindNetwork, Name: key}, name: n.Name, fingerprint: networkFingerprint(n), external: bool(n.External)}
		n.CustomLabels = merged(n.CustomLabels, types.Labels{naming.LabelProject: t.project.Name, naming.LabelNetwork: key, naming.LabelFingerprint: f.fingerprint})
		f.value, declared = n, append(declared, f)
	}
	t.networks, declared = t.find(declared, t.engine.networks, naming.LabelNetwork)
	for _, f := range declared {
		if f.found == nil && f.external && t.engine.inSwarm {
			f.found = &object{id: f.name, name: f.name, presumed: true}
			t.networks.byFound[f.name] = f
		}
		f.atRisk = f.found != nil && !f.external && (t.options.Command == Down || f.diverged() || f.renamed())
		t.addFacility(f)
	}
}

func (t *translation) addVolumes() {
	var declared []*facility
	for key, v := range sorted(t.project.Volumes) {
		f := &facility{key: desired.Key{Kind: KindVolume, Name: key}, name: v.Name, fingerprint: volumeFingerprint(v), external: bool(v.External)}
		v.CustomLabels = merged(v.CustomLabels, types.Labels{naming.LabelProject: t.project.Name, naming.LabelVolume: key, naming.LabelFingerprint: f.fingerprint})
		f.value, declared = v, append(declared, f)
	}
	t.volumes, declared = t.find(declared, t.engine.volumes, naming.LabelVolume)
	for _, f := range declared {
		confirmed := slices.ContainsFunc(t.options.ConfirmVolumes, func(key string) bool { return t.volumes.byKey[key] == f })
		switch {
		case f.found == nil || f.external:
		case t.options.Command == Down:
			f.atRisk, f.external = confirmed, !confirmed
		case f.renamed() || !f.diverged():
		case confirmed:
			f.atRisk = true
		default:
			t.keep = append(t.keep, f.key)
		}
		t.addFacility(f)
	}
}

// find matches facilities with the objects that exist: by name or else, unless it
// is to remove them, by the key in their labels, which finds one that has been
// renamed. It returns an index, and one facility for each name.
func (t *translation) find(declared []*facility, objects map[string]object, keyLabel string) (facilities, []*facility) {
	byName := map[string]*facility{}
	index := facilities{byKey: map[string]*facility{}, byName: byName, byFound: map[string]*facility{}}
	for _, f := range declared {
		if first := byName[f.name]; first == nil || first.external && !f.external {
			byName[f.name] = f
		}
	}
	for _, f := range declared {
		index.byKey[f.key.Name] = byName[f.name]
	}
	for name, o := range sorted(objects) {
		ours := o.labels[naming.LabelProject] == t.project.Name
		if f := byName[name]; f != nil {
			f.found = &o
		} else if f := byName[o.id]; f != nil && f.external {
			f.found = &o
		} else if f := index.byKey[o.labels[keyLabel]]; f != nil && ours && !f.external && f.found == nil && t.options.Command != Down {
			f.found = &o
		}
	}
	declared = slices.DeleteFunc(declared, func(f *facility) bool { return byName[f.name] != f })
	for _, f := range declared {
		if f.found != nil {
			f.external = f.external || f.found.labels[naming.LabelProject] != t.project.Name
			index.byFound[f.found.name], index.byFound[f.found.id] = f, f
		}
	}
	return index, declared
}

func (t *translation) addFacility(f *facility) {
	resource := desired.Resource{Key: f.key, Value: f.value, Data: f}
	if f.external {
		resource.Mode = desired.External
	}
	t.resources = append(t.resources, resource)
	if f.found != nil {
		t.instances = append(t.instances, observe.Instance{Key: f.key, ID: f.found.id, Record: recordOf(f.found.labels)})
	}
}

// recordOf returns the record that Compose's labels amount to.
func recordOf(labels map[string]string, claims ...string) string {
	return observe.Record{Digest: hash.Digest(labels[naming.LabelFingerprint]), Claims: claims}.String()
}
