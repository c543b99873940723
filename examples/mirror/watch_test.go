//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/plan"
)

// watch follows src until the test ends.
func watch(t *testing.T, files tree) *follower {
	t.Helper()
	enter(t, files, nil)
	f, err := newFollower("src", "dst", io.Discard, func(err error) { t.Log(err) })
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- f.follow(ctx) }()
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, <-ended)
		f.close()
	})
	awaitEqual(t)
	return f
}

func awaitEqual(t *testing.T) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		both, err := openTrees("src", "dst")
		require.NoError(c, err)
		defer both.close()
		p, _, err := both.plan()
		require.NoError(c, err)
		assert.Equal(c, plan.Converged, p.Status(), p)
	}, time.Minute, 20*time.Millisecond)
}

func write(name, content string) error { return os.WriteFile(name, []byte(content), 0o644) }

func TestWatchFollowsEachChange(t *testing.T) {
	for name, steps := range map[string][]func() error{
		"an edit":            {func() error { return write("src/a/f", "new") }},
		"a mode":             {func() error { return os.Chmod("src/a", 0o700) }},
		"an edit of DST":     {func() error { return write("dst/a/b/g", "new") }},
		"a stranger in DST":  {func() error { return os.Rename("out", "dst/x") }},
		"DST is removed":     {func() error { return os.Rename("dst", "gone") }, func() error { return os.Remove("dst/a/f") }},
		"a folder is gone":   {func() error { return os.RemoveAll("src/a") }, func() error { return write("src/a", "a file") }},
		"a folder has moved": {func() error { return os.Rename("src/a", "src/z") }, func() error { return write("src/z/b/g", "new") }},
		"a folder moves in":  {func() error { return os.Rename("out", "src/a/in") }, func() error { return write("src/a/in/c/h", "new") }},
		"SRC is exchanged": {
			func() error { return os.Rename("src", "old") },
			func() error { return write("src/c/h", "new") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			watch(t, tree{"src/a/f": "1", "src/a/b/g": "2", "out/c/h": "3"})
			for _, step := range steps {
				require.NoError(t, step())
				if _, err := os.Stat("src"); err != nil {
					require.Never(t, func() bool { _, err := os.Stat("dst/a/f"); return err != nil }, 200*time.Millisecond, 10*time.Millisecond)
					require.NoError(t, os.Rename("out", "src"))
				}
				awaitEqual(t)
			}
		})
	}
}

// storm makes random changes in both trees. Many fail, as what they are for has gone.
func storm(random *rand.Rand, changes int) {
	name := func(tree string) string {
		for range 1 + random.IntN(3) {
			tree = filepath.Join(tree, string(rune('a'+random.IntN(3))))
		}
		return tree
	}
	for i := range changes {
		switch tree := []string{"src", "src", "src", "dst"}[random.IntN(4)]; random.IntN(8) {
		case 0, 1:
			_ = os.MkdirAll(name(tree), 0o755)
		case 2, 3:
			if name := name("src"); tree == "src" {
				_ = write(name, strconv.Itoa(i))
			}
		case 4, 5:
			_ = os.Rename(name(tree), name(tree))
		case 6:
			_ = os.RemoveAll(name(tree))
		case 7:
			_ = os.Symlink("a", name(tree))
		}
		if random.IntN(20) == 0 {
			time.Sleep(time.Millisecond)
		}
	}
}

func TestWatchOutlastsAStorm(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			watch(t, tree{"src": "/"})
			storm(rand.New(rand.NewPCG(seed, 0)), 2000)
			awaitEqual(t)

			files, _ := read(t, "src")
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if files[name] == "/" { // each must still have its watch
					require.NoError(t, write(filepath.Join("src", name, "last"), ""))
				}
			}
			awaitEqual(t)
		})
	}
}

func TestWatchOutlastsAnOverflow(t *testing.T) {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	require.NoError(t, err)
	queue, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	f := watch(t, tree{"src/0": "", "src/1": "", "src/a/f": "old"})

	f.srcEvents.mu.Lock() // so that no event is taken from the queue
	for i := range queue + 5000 {
		assert.NoError(t, os.Chmod("src/"+strconv.Itoa(i%2), 0o600))
	}
	assert.NoError(t, write("src/a/f", "its event is lost"))
	f.srcEvents.mu.Unlock()
	awaitEqual(t)
}
