package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// An entry is the value of a path: all that must be equal in both trees.
type entry struct {
	Type   entryType `json:"type"`
	Mode   mode      `json:"mode"`
	SHA256 string    `json:"sha256,omitempty"`
	Target string    `json:"target,omitempty"`
}

type entryType string

const (
	folder  entryType = "folder"
	file    entryType = "file"
	link    entryType = "link"
	special entryType = "special"
)

// A mode is what chmod sets.
type mode fs.FileMode

func modeOf(info fs.FileInfo) mode {
	return mode(info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky))
}

// MarshalText has plans show a mode as "-rw-r--r--", and not as 420.
func (m mode) MarshalText() ([]byte, error) { //nolint:unparam // encoding.TextMarshaler has the error.
	return []byte(fs.FileMode(m).String()), nil
}

// A listing is what is known of a tree, by slash-separated path. The root is ".".
type listing struct {
	entries    map[string]entry
	unreadable map[string]error // these are in entries too, as far as they are known
	children   map[string]map[string]bool
}

func newListing() listing {
	return listing{map[string]entry{}, map[string]error{}, map[string]map[string]bool{}}
}

// A scanner lists a tree, which may be nil.
type scanner struct {
	listing
	root    *os.Root
	matters func(name string) bool     // whether a file is to be read
	meet    func(name string, e entry) // is told of each path, and of a folder before that is listed
}

// scan adds a path to the listing, with all that lies beneath it.
func (s scanner) scan(name string) {
	if s.root == nil {
		return
	}
	e, err := describe(s.root, name)
	if errors.Is(err, fs.ErrNotExist) && name != "." {
		return
	}
	s.meet(name, e)
	var children []string
	if e.Type == folder {
		s.children[name] = map[string]bool{}
		children, err = list(s.root, name)
	} else if e.Type == file && s.matters(name) {
		e.SHA256, err = checksum(s.root, name)
	}
	if s.entries[name] = e; name != "." {
		s.children[path.Dir(name)][name] = true
	}
	if err != nil {
		s.unreadable[name] = err
		return
	}
	for _, child := range children {
		s.scan(path.Join(name, child))
	}
}

// drop takes a path out of the listing, with all that lies beneath it.
func (l listing) drop(name string, dropped func(name string, e entry)) {
	for child := range l.children[name] {
		l.drop(child, dropped)
	}
	if e, known := l.entries[name]; known {
		dropped(name, e)
	}
	delete(l.entries, name)
	delete(l.unreadable, name)
	delete(l.children, name)
	delete(l.children[path.Dir(name)], name)
}

// lists reports whether name is a folder whose contents are known.
func (l listing) lists(name string) bool {
	return l.entries[name].Type == folder && l.unreadable[name] == nil
}

func describe(root *os.Root, name string) (entry, error) {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return entry{}, err
	case info.IsDir():
		return entry{Type: folder, Mode: modeOf(info)}, nil
	case info.Mode().IsRegular():
		return entry{Type: file, Mode: modeOf(info)}, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return entry{Type: link, Target: target}, err
	}
	return entry{Type: special}, nil
}

// list does without io/fs, which refuses names that are not UTF-8.
func list(root *os.Root, name string) ([]string, error) {
	dir, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	return names, errors.Join(err, dir.Close())
}

func checksum(root *os.Root, name string) (string, error) {
	h := sha256.New()
	err := copyFile(h, root, name)
	return hex.EncodeToString(h.Sum(nil)), err
}

// copyFile streams a file to w. It neither waits for nor reads a pipe or a device
// that has taken the file's place.
func copyFile(w io.Writer, root *os.Root, name string) (err error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no longer a file", name)
	}
	_, err = io.Copy(w, f)
	return err
}
