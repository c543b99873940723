package facts

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// A Link leads from an instance to the one that it is bound or attached to, or
// to a group that it uses.
type Link struct {
	Group    int32
	To       int32 // the index of an instance, or NoInstance
	Sort     desired.Link
	Observed bool // and not only recorded, or named in the spec

	// Takes says that a uses link took an output. If the record is written once, an update may have ended that.
	Takes bool
}

// NoInstance is where a uses link leads, and one to something that is gone.
const NoInstance = -1

// LinksTo returns the instance's links to the group with an index.
func (in *Instance) LinksTo(group int32) []Link { return linksTo(in.Links, group) }

func linksTo(links []Link, group int32) []Link {
	start, _ := slices.BinarySearchFunc(links, group, func(l Link, index int32) int { return cmp.Compare(l.Group, index) })
	end := start
	for end < len(links) && links[end].Group == group {
		end++
	}
	return links[start:end]
}

// A Dependent is an instance, by its index, that is bound or attached to another.
type Dependent struct {
	Index int32
	Sort  desired.Link
}

// Dependents returns the dependents of an instance.
func (w *World) Dependents(in *Instance) []Dependent {
	return w.dependents.Get(func() graph.Lists[Dependent] {
		return graph.Gather(len(w.Instances), func(yield func(int32, Dependent) bool) {
			for from := range flat.Each(w.Instances) {
				for _, l := range from.Links {
					if l.To != NoInstance && !yield(l.To, Dependent{from.Index, l.Sort}) {
						return
					}
				}
			}
		})
	}).Of(in.Index)
}

// A linkFinder resolves the links of one instance after another.
type linkFinder struct {
	*World
	found []Link // of the present instance; the room beyond them serves the next
	byID  map[kindAndID]*Instance
}

type kindAndID struct{ kind, id string }

func (f *linkFinder) find(in *Instance, record *observe.Record) []Link {
	g, needs := in.Group, f.Needs(in.Group, in.Member)
	f.found = f.found[len(f.found):]
	if room := len(record.Links) + len(in.Seen.Links) + len(needs); cap(f.found) < room {
		f.found = make([]Link, 0, max(room, min(4*(len(f.Instances)-int(in.Index)), 1024)))
	}
	for link := range flat.Each(in.Seen.Links) {
		f.add(in, f.indexOf(&link.On), link, true)
	}
	f.sort()
	observed, sources := f.found, in.linkSources()

	next := 0 // records list links in the order of the needs
	for link := range flat.Each(record.Links) {
		var to int32
		if next < len(needs) && f.Spec.Resources[needs[next].To].Key == link.On {
			to, next = needs[next].To, next+1
		} else {
			to = f.indexOf(&link.On)
		}
		pruned := takes(link) && f.Group(to).Resource == nil // the spec, which speaks for a record that is written once, does not know it
		if (sources[link.Link] == fromRecord || pruned) && (len(observed) == 0 || !flat.Any(linksTo(observed, to), func(l *Link) bool { return l.Sort == link.Link })) {
			f.add(in, to, link, false)
		}
	}
	for _, n := range needs {
		if sources[n.Link] == fromSpec && (len(f.Groups[n.To].Instances) > 0 || !n.Is(catalog.Optional)) {
			f.add(in, n.To, &observe.Link{Link: LinkOf(n)}, false)
		}
	}
	if in.Presumed && g.Resource != nil { // an optional need may have left the spec, and its link still stand
		for _, n := range g.Resource.Needs {
			if to := f.GroupOf(&n.On); to.Resource == nil && len(to.Instances) > 0 {
				f.add(in, to.Index, &observe.Link{Link: n.Link}, false)
			}
		}
	}
	if !in.Record.Found && in.Seen.Record != "" && g.Kind.HasRecords() {
		for link := range flat.Each(salvagedLinks(in.Seen.Record)) {
			f.add(in, f.indexOf(&link.On), link, false)
		}
	}
	upcoming, _ := f.upcoming(in)
	for link := range flat.Each(upcoming) {
		if link.Link <= desired.Bound {
			f.add(in, f.indexOf(&link.On), link, true)
		}
	}
	f.sort()
	for _, l := range f.found {
		f.HasUnnamedLinks = f.HasUnnamedLinks || l.To != NoInstance && !Names(needs, l.Group, l.Sort)
	}
	return f.found
}

// takes reports whether a recorded link is that of a take. No other uses link has an id.
func takes(link *observe.Link) bool { return link.Link == desired.Uses && link.ID != "" }

func (f *linkFinder) sort() {
	ordered := true
	for i := 1; i < len(f.found) && ordered; i++ {
		ordered = f.found[i-1].Group < f.found[i].Group
	}
	if ordered {
		return
	}
	order := func(x, y Link) int {
		return cmp.Or(cmp.Compare(x.Group, y.Group), cmp.Compare(x.Sort, y.Sort), cmp.Compare(x.To, y.To))
	}
	slices.SortStableFunc(f.found, order)
	f.found = slices.CompactFunc(f.found, func(x, y Link) bool { return order(x, y) == 0 })
}

// add resolves a link to a group. Without an id it may mean any instance of the
// replica that it names, so it leads to them all.
func (f *linkFinder) add(in *Instance, group int32, link *observe.Link, observed bool) {
	l := Link{Group: group, To: NoInstance, Sort: link.Link, Observed: observed}
	if link.Link == desired.Uses {
		if l.Takes = !observed && takes(link); group != in.Group.Index && group != f.nowhere.Index {
			f.found = append(f.found, l)
		}
		if l.Takes {
			cmp.Or(f.withID(f.Group(group), link), new(Instance)).Taken = true
		}
		return
	}
	g := f.Group(group)
	if to := f.withID(g, link); to != nil {
		if l.Group, l.To = to.Group.Index, to.Index; to != in {
			f.found = append(f.found, l)
		}
		return
	}
	candidates := g.Instances
	if link.Ordinal > 0 {
		first, _ := slices.BinarySearchFunc(candidates, link.Ordinal, func(c Instance, n int) int { return cmp.Compare(int(c.Ordinal), n) })
		candidates = candidates[first:]
	}
	for c := range flat.Each(candidates) {
		if int(c.Ordinal) != cmp.Or(link.Ordinal, int(candidates[0].Ordinal)) {
			break
		}
		if c != in && (!c.Temporary || in.Presumed) && (link.ID == "" || c.Seen.ID == "") {
			l.To = c.Index
			f.found = append(f.found, l)
		}
	}
	if l.To != NoInstance {
		return
	}
	if g.Barrier == cause.NotObserved && g != in.Group {
		if presumed := flat.Find(g.Instances, func(c *Instance) bool { return c.Presumed }); presumed != nil {
			l.To = presumed.Index // it stands for any replica
		}
	}
	f.found = append(f.found, l)
}

// withID returns the instance with a link's id, which may have another key by now.
func (f *linkFinder) withID(g *Group, link *observe.Link) *Instance {
	if link.ID == "" {
		return nil
	}
	if in := flat.Find(g.Instances[:min(len(g.Instances), 4)], func(c *Instance) bool { return c.Seen.ID == link.ID }); in != nil {
		return in
	}
	if f.byID == nil {
		f.byID = make(map[kindAndID]*Instance, len(f.Instances))
		for c := range flat.Each(f.Instances) {
			f.byID[kindAndID{c.Seen.Key.Kind, c.Seen.ID}] = c
		}
	}
	return cmp.Or(f.byID[kindAndID{link.On.Kind, link.ID}], f.byID[kindAndID{g.Key.Kind, link.ID}])
}

// OnlyRecordKnows reports whether a recorded binding or attachment still stands,
// though it leads to no instance that is seen.
func (w *World) OnlyRecordKnows(in *Instance, link observe.Link) bool {
	return flat.Any(in.LinksTo(w.indexOf(&link.On)), func(l *Link) bool {
		if l.To == NoInstance {
			return l.Sort == link.Link && (l.Sort == desired.Bound || w.Unobserved(link.On))
		}
		return l.Sort == link.Link && w.Instances[l.To].Presumed
	})
}
