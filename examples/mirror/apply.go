package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/reconplan/reconplan/plan"
)

// carryOut does one operation. Calls must not overlap, as they may unlock a folder.
func (t *trees) carryOut(_ context.Context, op plan.Operation, e entry) (plan.Done, error) {
	name := op.Key.Name
	var err error
	switch {
	case op.Action == plan.Delete:
		if err = t.inFolderOf(name, func() error { return t.dst.Remove(name) }); errors.Is(err, fs.ErrNotExist) {
			err = plan.ErrNotFound
		}
	case e.Type != folder:
		err = t.inFolderOf(name, func() error { return t.put(name, e) })
	default:
		if op.Action == plan.Create {
			err = t.mkdir(name)
		}
		if err == nil {
			err = t.dst.Chmod(name, fs.FileMode(e.Mode))
		}
	}
	return plan.Done{}, err
}

func (t *trees) mkdir(name string) (err error) {
	if name != "." {
		return t.inFolderOf(name, func() error { return t.dst.Mkdir(name, 0o700) })
	}
	if err := os.MkdirAll(t.dstPath, 0o777); err != nil {
		return err
	}
	t.dst, err = os.OpenRoot(t.dstPath)
	return err
}

// inFolderOf makes a change to the folder that holds name, and unlocks that for
// a moment if it is read-only.
func (t *trees) inFolderOf(name string, change func() error) error {
	refusal := change()
	if !errors.Is(refusal, fs.ErrPermission) {
		return refusal
	}
	dir := path.Dir(name)
	info, err := t.dst.Lstat(dir)
	if err != nil || !info.IsDir() || t.dst.Chmod(dir, info.Mode()|0o700) != nil {
		return refusal
	}
	return errors.Join(change(), t.dst.Chmod(dir, info.Mode()))
}

// put never touches the old file, even for a new mode: it may have other names.
func (t *trees) put(name string, e entry) (err error) {
	temporary := path.Join(path.Dir(name), ".mirror-"+rand.Text())
	if e.Type == link {
		err = t.dst.Symlink(e.Target, temporary)
	} else {
		err = t.write(temporary, name, e.Mode)
	}
	if err == nil {
		err = t.dst.Rename(temporary, name)
	}
	if err != nil {
		_ = t.dst.Remove(temporary) // if it stays, the next run prunes it
	}
	return err
}

func (t *trees) write(to, from string, m mode) error {
	f, err := t.dst.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = copyFile(f, t.src, from); err == nil {
		err = f.Chmod(fs.FileMode(m)) // last, since a write clears the set-id bits
	}
	return errors.Join(err, f.Close())
}
