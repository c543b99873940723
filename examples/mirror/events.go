package main

import (
	"maps"
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// events gathers the paths of one tree that may have changed.
type events struct {
	watcher *fsnotify.Watcher
	root    string
	folders map[string]bool // that should have a watch

	mu      sync.Mutex
	changed map[string]bool
}

// watchTree sends to wake after each event, until it is closed.
func watchTree(root string, wake chan<- struct{}) (*events, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	e := &events{watcher: watcher, root: root, folders: map[string]bool{}, changed: map[string]bool{}}
	go func() {
		for e.receive() {
			select {
			case wake <- struct{}{}:
			default:
			}
		}
	}()
	return e, nil
}

func (e *events) receive() (open bool) {
	name := "." // an error, such as an overflow of the queue, may stand for any change
	var event fsnotify.Event
	select {
	case _, open = <-e.watcher.Errors:
	case event, open = <-e.watcher.Events:
		if relative, err := filepath.Rel(e.root, event.Name); err == nil && filepath.IsLocal(relative) {
			name = filepath.ToSlash(relative)
		}
	}
	e.mark(name)
	return open
}

func (e *events) mark(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.changed[name] = true
}

// take returns what has changed since it was last called.
func (e *events) take() map[string]bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	changed := e.changed
	e.changed = map[string]bool{}
	return changed
}

func (e *events) pathOf(name string) string { return filepath.Join(e.root, filepath.FromSlash(name)) }

// add and remove may fail, as the tree changes meanwhile. What counts is what markUnwatched finds.
func (e *events) add(folder string) {
	e.folders[folder] = true
	_ = e.watcher.Add(e.pathOf(folder))
}

func (e *events) remove(folder string) {
	delete(e.folders, folder)
	_ = e.watcher.Remove(e.pathOf(folder))
}

// markUnwatched takes each folder that has no watch for changed, and reports whether there is one. The system
// has only so many watches, and a folder that has just been moved may still have its watch under the old name.
func (e *events) markUnwatched() bool {
	watched := e.watcher.WatchList()
	if len(watched) == len(e.folders) {
		return false
	}
	unwatched := maps.Clone(e.folders)
	for _, path := range watched {
		relative, _ := filepath.Rel(e.root, path)
		delete(unwatched, filepath.ToSlash(relative))
	}
	for folder := range unwatched {
		e.mark(folder)
	}
	return len(unwatched) > 0
}
