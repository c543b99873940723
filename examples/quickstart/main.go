// Quickstart keeps a few folders and files as they should be, in a temporary
// directory that it removes again. It plans and creates them, finds nothing more
// to do, disturbs them, and plans the repair.
//
//	go -C examples run ./quickstart
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// File is the value of a file. Any type that encoding/json can write will do.
type File struct {
	Text string `json:"text"`
}

func folder(name string) desired.Key { return desired.Key{Kind: "folder", Name: name} }
func file(name string) desired.Key   { return desired.Key{Kind: "file", Name: name} }

// declare says what should exist, in any order.
func declare() (*desired.Spec, error) {
	inSite := []desired.Need{{On: folder("site")}}
	return desired.New(
		desired.Resource{Key: file("site/index.html"), Value: File{"Hello"}, Needs: inSite},
		desired.Resource{Key: file("site/robots.txt"), Value: File{"Allow: /"}, Needs: inSite},
		desired.Resource{Key: folder("site")},
		desired.Resource{Key: folder("logs")},
	)
}

// look says what does exist, and which folder each thing is in.
func look(dir *os.Root) (*observe.Snapshot, error) {
	var found []observe.Instance
	err := fs.WalkDir(dir.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		in := observe.Instance{Key: folder(name)}
		if !entry.IsDir() {
			text, err := dir.ReadFile(name)
			if err != nil {
				return err
			}
			in = observe.Instance{Key: file(name), Value: File{string(text)}}
		}
		if parent := path.Dir(name); parent != "." {
			in.Links = []observe.Link{{On: folder(parent)}}
		}
		found = append(found, in)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return observe.New(found...)
}

// carryOut does one operation. The order is the planner's business.
func carryOut(dir *os.Root) plan.Func {
	return plan.Typed(func(_ context.Context, op plan.Operation, f File) (plan.Done, error) {
		switch {
		case op.Action == plan.Delete:
			return plan.Done{}, dir.Remove(op.Key.Name)
		case op.Key.Kind == "folder":
			return plan.Done{}, dir.Mkdir(op.Key.Name, 0o755)
		default:
			return plan.Done{}, dir.WriteFile(op.Key.Name, []byte(f.Text), 0o644)
		}
	})
}

// reconcile is one turn of a controller's loop: observe, plan, act.
func reconcile(title string, planner *plan.Planner, spec *desired.Spec, dir *os.Root) error {
	snapshot, err := look(dir)
	if err != nil {
		return err
	}
	p, err := planner.Build(spec, snapshot, plan.Options{Prune: true, OwnsAll: true})
	if err != nil {
		return err
	}
	fmt.Printf("# %s\n%v\n", title, p)
	return p.Run(context.Background(), carryOut(dir)).Err
}

func disturb(dir *os.Root) error {
	return errors.Join(
		dir.WriteFile("site/index.html", []byte("Goodbye"), 0o644),
		dir.Remove("site/robots.txt"),
		dir.Mkdir("junk", 0o755),
		dir.WriteFile("junk/notes.txt", nil, 0o644),
	)
}

func tour(dir *os.Root) error {
	spec, err := declare()
	if err != nil {
		return err
	}
	// Files have nowhere to store a record, and are gone as soon as they are deleted.
	planner, err := plan.New(plan.Kind{Record: plan.NoRecord, SyncDelete: true})
	if err != nil {
		return err
	}
	if err := reconcile("An empty directory", planner, spec, dir); err != nil {
		return err
	}
	if err := reconcile("Once more", planner, spec, dir); err != nil {
		return err
	}
	if err := disturb(dir); err != nil {
		return err
	}
	if err := reconcile("After an edit, a removal and some junk", planner, spec, dir); err != nil {
		return err
	}
	return reconcile("Once more", planner, spec, dir)
}

func main() {
	name, err := os.MkdirTemp("", "quickstart")
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.OpenRoot(name)
	if err == nil {
		err = errors.Join(tour(dir), dir.Close())
	}
	if err := errors.Join(err, os.RemoveAll(name)); err != nil {
		log.Fatal(err)
	}
}
