package diskcache

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func open(t *testing.T, limit int64) *Cache {
	t.Setenv(Variable, t.TempDir())
	return Open("test", limit)
}

func TestADamagedEntryIsMissing(t *testing.T) {
	c, key, other := open(t, 1<<20), KeyOf([]byte("ab"), []byte("c")), KeyOf([]byte("a"), []byte("bc"))
	c.Put(key, []byte("contents"))
	if got := Open("test", 1<<20).Get(key); string(got) != "contents" || c.Get(other) != nil {
		t.Fatalf("the entry is %q, and another is %q", got, c.Get(other))
	}
	whole, _ := os.ReadFile(c.path(key))
	expectMissing := func(key Key, file []byte) {
		if err := os.WriteFile(c.path(key), file, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := c.Get(key); got != nil {
			t.Errorf("the file %x gives %q", file, got)
		}
	}
	expectMissing(other, whole)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 4
		expectMissing(key, flipped)
		expectMissing(key, whole[:i])
	}
}

func TestTheLeastUsedGo(t *testing.T) {
	const limit = 10_000
	c, kept := open(t, limit), KeyOf()
	c.Put(kept, make([]byte, 500))
	stranger := filepath.Join(c.folder, "notes.txt")
	if err := os.WriteFile(stranger, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for i := range byte(100) {
		key := KeyOf([]byte{i})
		c.Put(key, make([]byte, 500))
		_ = os.Chtimes(c.path(key), time.Time{}, time.Unix(int64(i), 0))
		total := int64(0)
		entries, _ := os.ReadDir(c.folder)
		for _, entry := range entries {
			info, _ := entry.Info()
			total += info.Size()
		}
		if total > limit || c.Get(kept) == nil {
			t.Fatalf("after %d entries there are %d bytes, and the one in use has %d", i, total, len(c.Get(kept)))
		}
	}
	if _, err := os.Stat(stranger); err != nil {
		t.Error(err)
	}
}

func TestSharersSeeWholeEntries(t *testing.T) {
	open(t, 0)
	var sharers sync.WaitGroup
	for id := range byte(4) {
		sharers.Go(func() {
			c := Open("test", 1<<20)
			for range 50 {
				c.Put(KeyOf(), bytes.Repeat([]byte{id}, 1<<14))
				if got := c.Get(KeyOf()); got != nil && bytes.Count(got, got[:1]) != 1<<14 {
					t.Error("an entry is mixed or short")
				}
			}
		})
	}
	sharers.Wait()
}

func TestNoFolderKeepsNothing(t *testing.T) {
	for _, root := range []string{"off", filepath.Join(os.DevNull, "below")} {
		t.Setenv(Variable, root)
		c := Open("test", 1<<20)
		c.Put(KeyOf(), []byte("x"))
		if c.Get(KeyOf()) != nil {
			t.Errorf("%s=%s keeps entries", Variable, root)
		}
	}
}
